#include "knn_graph/given_graph.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <utility>

#include "base/random.hpp"
#include "base/require.hpp"
#include "base/row_ids.hpp"
#include "distance/source.hpp"
#include "neighbors/method.hpp"

namespace lowdim {
namespace {

using List = std::vector<std::pair<double, RowId>>;

/// The graph whose rows `fill(row, list)` gives, in parallel. Each row is then sorted by value.
template <class Fill>
Adjacency sorted_lists(Index size, const Fill& fill, const Context& context) {
  constexpr Index chunk = 256;
  std::vector<Adjacency> parts(size / chunk + 1);
  const auto body = [&](Index begin, Index end) {
    List list;
    for (Index row = begin; row < end; ++row) {
      list.clear();
      fill(row, list);
      if (!std::is_sorted(list.begin(), list.end())) std::sort(list.begin(), list.end());
      for (const auto& [value, target] : list) parts[begin / chunk].add(target, value);
      parts[begin / chunk].end_row();
    }
  };
  context.parallel_for(size, chunk, body, "neighbours");
  return stacked(std::move(parts));
}

/// Leaves the least value of each target.
void drop_repeats(List& list) {
  std::bitset<8192> seen;  // Mostly shows that there are none, without a sort.
  bool may_repeat = false;
  for (const auto& entry : list) {
    may_repeat = may_repeat || seen[entry.second % seen.size()];
    seen[entry.second % seen.size()] = true;
  }
  if (!may_repeat) return;
  std::sort(list.begin(), list.end(), [](const auto& a, const auto& b) {
    return std::tie(a.second, a.first) < std::tie(b.second, b.first);
  });
  const auto is_repeat = [](const auto& a, const auto& b) { return a.second == b.second; };
  list.erase(std::unique(list.begin(), list.end(), is_repeat), list.end());
}

/// Near rows share their near rows, and far rows do not share their far ones. So this is larger for
/// the half of the sorted lists that is nearer: the first, or with `from_end` the last.
double shared_by_halves(const Adjacency& lists, bool from_end) {
  const auto half = [&](RowId row) {
    const IdRange all = lists.row(row);
    const Index count = all.size() / 2;
    return from_end ? IdRange(all.last - count, all.last) : IdRange(all.first, all.first + count);
  };
  RowIds marks(lists.size(), -1);
  double shared = 0;
  for (const RowId row : Random(0).sample(lists.size(), 1000)) {
    const IdRange own = half(row);
    marks[row] = row;
    for (const RowId next : own) marks[next] = row;
    for (Index at = 0; at < own.size(); at += 1 + own.size() / 16) {
      const IdRange theirs = half(own[at]);
      for (const RowId beyond : theirs) {
        if (marks[beyond] == row) shared += 1 / static_cast<double>(own.size() + theirs.size());
      }
    }
  }
  return shared;
}

void check_matrix(const Adjacency& matrix) {
  const Index size = matrix.size();
  require(size >= 2 && matrix.offsets[0] == 0 &&
              std::is_sorted(matrix.offsets.begin(), matrix.offsets.end()) &&
              matrix.offsets.back() == count_of(matrix.targets) &&
              matrix.values.size() == matrix.targets.size(),
          "neighbors must have a list of edges for each of at least 2 rows.");
  const auto is_row = [&](RowId id) { return id >= 0 && id < size; };
  require(std::all_of(matrix.targets.begin(), matrix.targets.end(), is_row),
          "neighbors holds an index outside the ", size, " rows.");
  const auto is_sound = [](double value) { return value >= 0 && std::isfinite(value); };
  require(std::all_of(matrix.values.begin(), matrix.values.end(), is_sound),
          "neighbors holds a negative value, NaN or infinity, so it is no graph of neighbours.");
}

RowIds empty_lists(const Adjacency& lists) {
  RowIds empty;
  for (RowId node = 0; node < lists.size(); ++node) {
    if (lists.row(node).size() == 0) empty.push_back(node);
  }
  return empty;
}

void add_row(const Adjacency& graph, Index row, List& list) {
  for (Index edge = graph.offsets[row]; edge < graph.offsets[row + 1]; ++edge) {
    list.emplace_back(graph.values[edge], graph.targets[edge]);
  }
}

}  // namespace

Index median_length(const Adjacency& lists) {
  std::vector<Index> lengths(lists.size());
  for (Index row = 0; row < lists.size(); ++row) lengths[row] = lists.row(row).size();
  const auto middle = lengths.begin() + (lists.size() - 1) / 2;
  std::nth_element(lengths.begin(), middle, lengths.end());
  return *middle;
}

GivenLists given_lists(Adjacency matrix, const Context& context) {
  check_matrix(matrix);
  const auto others = [&](Index row, List& list) {
    add_row(matrix, row, list);
    const auto is_own = [&](const auto& entry) { return entry.second == row; };
    list.erase(std::remove_if(list.begin(), list.end(), is_own), list.end());
    drop_repeats(list);
  };
  matrix = sorted_lists(matrix.size(), others, context);

  double largest = 0;
  for (const double value : matrix.values) largest = std::max(largest, value);
  const auto is_flag = [&](double value) { return value == 0 || value == largest; };
  const bool are_distances = !std::all_of(matrix.values.begin(), matrix.values.end(), is_flag) &&
                             shared_by_halves(matrix, true) <= shared_by_halves(matrix, false);
  // Among distances, a stored 0 is an edge to a copy. Among other values, it is no edge.
  if (!are_distances) {
    const auto as_distances = [&](Index row, List& list) {
      for (Index edge = matrix.offsets[row]; edge < matrix.offsets[row + 1]; ++edge) {
        if (matrix.values[edge] == 0) continue;
        const double surprise = std::log(largest) - std::log(matrix.values[edge]);
        list.emplace_back(std::sqrt(1 + surprise), matrix.targets[edge]);
      }
    };
    matrix = sorted_lists(matrix.size(), as_distances, context);
  }
  require(median_length(matrix) > 0, "Half or more of the rows of neighbors list no other row, so ",
          "it is no graph of neighbours; find them again.");
  return {std::move(matrix), are_distances};
}

Adjacency among_distinct(const Adjacency& lists, const DistinctRows& from, const DistinctRows& to,
                         const Context& context) {
  const auto fill = [&](Index node, List& list) {
    add_row(lists, from.nodes[to.ids[node]], list);
    const std::size_t before = list.size();
    for (auto& entry : list) entry.second = to.nodes[from.ids[entry.second]];
    const auto is_own = [&](const auto& entry) { return entry.second == node; };
    list.erase(std::remove_if(list.begin(), list.end(), is_own), list.end());
    if (to.ids.size() < to.nodes.size()) drop_repeats(list);
    if (2 * list.size() <= before) list.clear();
  };
  return sorted_lists(count_of(to.ids), fill, context);
}

void require_fresh(const Adjacency& lists, const Rows& rows, Metric metric, const RowIds& ids,
                   const Context& context) {
  // Of so many trials, a stale graph wins half, to within 0.01. One from which a strong batch
  // effect was removed still wins two in three.
  constexpr Index kTrials = 4000;
  constexpr double kLeastWins = 0.55;
  Random random(0);
  std::vector<RowIds> trials;  // A row, one of its neighbours, and a row that is none.
  RowIds used;
  for (Index trial = 0; trial < kTrials; ++trial) {
    const Index node = random.below(lists.size());
    const Index other = random.below(lists.size());
    const IdRange near = lists.row(node);
    if (near.size() == 0 || other == node || std::count(near.begin(), near.end(), other) > 0)
      continue;
    trials.push_back({ids[node], ids[near[random.below(near.size())]], ids[other]});
    used.insert(used.end(), trials.back().begin(), trials.back().end());
  }
  if (used.empty()) return;
  std::sort(used.begin(), used.end());
  used.erase(std::unique(used.begin(), used.end()), used.end());
  const auto source = make_distances(rows, metric, used, context);
  double wins = 0;
  double losses = 0;
  for (const RowIds& trial : trials) {
    context.poll();
    const Matrix lengths =
        source->between(source->block(part_of(trial, 0, 1)), source->block(part_of(trial, 1, 3)));
    wins += lengths(0) < lengths(1) ? 1 : 0;
    losses += lengths(0) > lengths(1) ? 1 : 0;
  }
  require(wins >= kLeastWins * (wins + losses), "neighbors is stale: its edges are no shorter in ",
          "X than random pairs of rows are. The rows may have been reordered or replaced since it ",
          "was made; find the neighbours again.");
}

Adjacency with_lists_searched(const Adjacency& lists, const Rows& rows, Metric metric,
                              const RowIds& ids, Index count, const Context& context) {
  const RowIds empty = empty_lists(lists);
  if (empty.empty()) return lists;
  require(lists.size() >= 2, "All rows are equal, so they have no neighbours.");
  count = std::min(count + 1, lists.size());
  // For a few queries, an exact search is quicker than preparing an approximate one.
  const Exactness exact = count_of(empty) < 4096 ? Exactness::always : Exactness::automatic;
  const NeighborIndex index = index_of(rows, ids, {metric, exact, count}, context);
  const Adjacency found =
      as_graph(without_own(index.search(index.points().subset(empty), count, context), empty));
  const auto fill = [&](Index node, List& list) {
    add_row(lists, node, list);
    if (list.empty())
      add_row(found, std::lower_bound(empty.begin(), empty.end(), node) - empty.begin(), list);
  };
  return sorted_lists(lists.size(), fill, context);
}

Adjacency with_lists_reversed(const Adjacency& lists, const Context& context) {
  if (empty_lists(lists).empty()) return lists;
  const Adjacency reversed = transposed(lists, context);
  const auto fill = [&](Index node, List& list) {
    add_row(lists.row(node).size() > 0 ? lists : reversed, node, list);
  };
  Adjacency filled = sorted_lists(lists.size(), fill, context);
  const RowIds alone = empty_lists(filled);
  require(alone.empty(), "Row ", alone.empty() ? 0 : alone[0], " has no edge in neighbors, so ",
          "nothing says where it belongs; pass X as well, or find the neighbours again.");
  return filled;
}

Adjacency measured_lists(const Adjacency& lists, const Rows& rows, Metric metric, const RowIds& ids,
                         Index count, const Context& context) {
  const auto source = make_distances(rows, metric, ids, context);
  const auto fill = [&](Index node, List& list) {
    const IdRange near = lists.row(node);
    const auto given = lists.row_values(node);
    // The first `count`, and those that are tied with the last of them.
    Index end = std::min(count, near.size());
    while (end < near.size() && given[end] == given[end - 1]) ++end;
    const RowIds others = picked(ids, RowIds(near.begin(), near.begin() + end));
    const Matrix lengths =
        source->between(source->block(part_of(ids, node, node + 1)), source->block(others));
    Index n_sure = 0;
    for (Index at = 0; at < end; ++at) {
      if (std::isnan(lengths(at))) continue;
      list.emplace_back(lengths(at) / source->factor(), near[at]);
      n_sure += given[at] < given[end - 1] ? 1 : 0;
    }
    std::sort(list.begin() + n_sure, list.end());
    list.resize(std::min<std::size_t>(list.size(), count));
  };
  return sorted_lists(lists.size(), fill, context);
}

}  // namespace lowdim
