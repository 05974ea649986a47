#include "eigs/elimination.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace lowdim::eigs {
namespace {

Index longest_row(const Adjacency& pattern) {
  Index longest = 0;
  for (Index row = 0; row < pattern.size(); ++row) {
    longest = std::max(longest, pattern.row(row).size());
  }
  return longest;
}

/// The turns of the `rows` that `wanted` accepts, listed in `buffer`.
template <class Wanted>
IdRange turns_among(IdRange rows, const RowIds& turns, RowIds& buffer, const Wanted& wanted) {
  RowId* end = buffer.data();
  for (const RowId row : rows) {
    *end = turns[row];
    end += int{wanted(*end)};  // Without a branch, which could not be predicted.
  }
  return {buffer.data(), end};
}

/// Liu (1986). Nodes are turns.
RowIds elimination_tree(const Adjacency& pattern, const RowIds& order, const Context& context) {
  const RowIds turns = positions_in(order);
  RowIds parents(order.size(), -1);
  RowIds shortcuts(order.size(), -1);
  RowIds buffer(longest_row(pattern));
  for (RowId turn = 0; turn < pattern.size(); ++turn) {
    poll_now_and_then(turn, context);
    __builtin_prefetch(pattern.row(order[std::min<Index>(turn + 8, pattern.size() - 1)]).first);
    const auto is_earlier = [&](RowId other) { return other < turn; };
    for (RowId node : turns_among(pattern.row(order[turn]), turns, buffer, is_earlier)) {
      while (node < turn) {
        const RowId next = std::exchange(shortcuts[node], turn);
        if (next < 0) parents[node] = turn;
        node = next < 0 ? turn : next;
      }
    }
  }
  return parents;
}

RowIds subtree_sizes(const RowIds& parents) {
  RowIds sizes(parents.size(), 1);
  for (std::size_t node = 0; node < parents.size(); ++node) {
    if (parents[node] >= 0) sizes[parents[node]] += sizes[node];
  }
  return sizes;
}

/// Renumbers so that each subtree is a run that ends in its root. Children keep their order.
void postorder(Elimination& elimination) {
  const RowIds parents = elimination.parents;
  const RowIds order = elimination.order;
  const RowIds sizes = subtree_sizes(parents);
  RowIds turns(order.size());
  RowIds ends(order.size());  // Where the next child's run ends.
  auto roots_end = static_cast<RowId>(order.size());
  for (RowId node = roots_end - 1; node >= 0; --node) {
    RowId& end = parents[node] < 0 ? roots_end : ends[parents[node]];
    ends[node] = turns[node] = end - 1;
    end -= sizes[node];
    elimination.order[turns[node]] = order[node];
    elimination.parents[turns[node]] = parents[node] < 0 ? -1 : turns[parents[node]];
  }
}

/// Gilbert, Ng and Peyton (1994). A row of the factor is a subtree. It adds 1 at each of its leaves
/// and takes 1 where two of them meet, so that sums over subtrees count the rows of a column.
RowIds column_counts(const Adjacency& pattern, const Elimination& elimination,
                     const Context& context) {
  const RowIds& parents = elimination.parents;
  const RowIds& order = elimination.order;
  const RowIds turns = positions_in(order);
  const RowIds sizes = subtree_sizes(parents);
  RowIds counts(parents.size(), 0);
  RowIds last_entry(parents.size(), -1);
  RowIds buffer(longest_row(pattern));
  RowIds sets(parents.size());
  std::iota(sets.begin(), sets.end(), 0);
  for (RowId column = 0; column < pattern.size(); ++column) {
    poll_now_and_then(column, context);
    __builtin_prefetch(pattern.row(order[std::min<Index>(column + 8, pattern.size() - 1)]).first);
    const auto is_later = [&](RowId other) { return other > column; };
    for (const RowId row : turns_among(pattern.row(order[column]), turns, buffer, is_later)) {
      RowId meeting = std::exchange(last_entry[row], column);
      if (meeting > column - sizes[column]) continue;
      ++counts[column];
      if (meeting < 0) meeting = row;
      while (sets[meeting] != meeting) meeting = sets[meeting] = sets[sets[meeting]];
      --counts[meeting];
    }
    if (parents[column] >= 0) {
      sets[column] = parents[column];
      counts[parents[column]] += counts[column];
    }
  }
  return counts;
}

/// Runs of columns. A run takes in the one before it, if that is its child, while few of the
/// entries so stored are zeros.
std::vector<Front> merged_columns(const Elimination& elimination) {
  std::vector<Front> fronts;
  std::vector<Index> filled;
  const auto size = static_cast<RowId>(elimination.order.size());
  for (RowId column = 0; column < size;) {
    RowId first = column;
    Index entries = elimination.counts[column++] + 1;
    while (column < size && elimination.parents[column - 1] == column &&
           elimination.counts[column - 1] == elimination.counts[column] + 1) {
      entries += elimination.counts[column++] + 1;
    }
    while (first > 0 && elimination.parents[first - 1] >= 0 &&
           elimination.parents[first - 1] < column) {
      const Index width = column - fronts.back().first;
      const Index stored = width * elimination.counts[column - 1] + width * (width + 1) / 2;
      if (stored - entries - filled.back() > 32 + stored / 16) break;
      first = fronts.back().first;
      entries += filled.back();
      fronts.pop_back();
      filled.pop_back();
    }
    fronts.push_back({first, column - first, {}, {}});
    filled.push_back(entries);
  }
  return fronts;
}

}  // namespace

double Elimination::n_entries() const { return std::accumulate(counts.begin(), counts.end(), 0.0); }

double Elimination::n_products() const {
  double total = 0;
  for (const double count : counts) total += count * count / 2;
  return total;
}

Elimination eliminate(const Adjacency& pattern, const RowIds& order, const Context& context) {
  Elimination elimination{order, elimination_tree(pattern, order, context), {}};
  postorder(elimination);
  elimination.counts = column_counts(pattern, elimination, context);
  return elimination;
}

std::vector<Front> fronts_of(const Elimination& elimination) {
  std::vector<Front> fronts = merged_columns(elimination);
  RowIds front_of(elimination.order.size());
  const auto n_fronts = static_cast<RowId>(fronts.size());
  for (RowId id = 0; id < n_fronts; ++id) {
    std::fill_n(front_of.begin() + fronts[id].first, fronts[id].size, id);
  }
  for (RowId id = 0; id < n_fronts; ++id) {
    Front& front = fronts[id];
    const RowId end = front.first + front.size;
    front.rows.resize(front.size + elimination.counts[end - 1]);
    const RowId parent = elimination.parents[end - 1];
    if (parent >= 0) fronts[front_of[parent]].children.push_back(id);
  }
  return fronts;
}

}  // namespace lowdim::eigs
