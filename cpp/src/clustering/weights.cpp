#include "clustering/weights.hpp"

#include <algorithm>

#include "base/row_ids.hpp"

namespace lowdim::clustering {
namespace {

/// The graph whose rows `fill(row, tally)` sums up, with about `n_edges` edges.
template <class Fill>
Adjacency tallied(Index size, Index n_edges, const Fill& fill, const Context& context) {
  // Few chunks, since each needs a tally as long as the graph. Small graphs are not worth threads.
  const Index chunk = n_edges < 50'000 ? size + 1 : size / (4 * Index{context.n_threads()}) + 1;
  std::vector<Adjacency> parts(size / chunk + 1);
  context.parallel_for(size, chunk, [&](Index begin, Index end) {
    Tally tally(size);
    Adjacency& part = parts[begin / chunk];
    part.targets.reserve(n_edges / static_cast<Index>(parts.size()) * 5 / 4);
    part.values.reserve(part.targets.capacity());
    for (Index row = begin; row < end; ++row) {
      poll_now_and_then(row, context);
      fill(row, tally);
      for (const RowId target : tally.labels()) {
        if (target != row) part.add(target, tally[target]);
      }
      part.end_row();
      tally.clear();
    }
  });
  return stacked(std::move(parts));
}

}  // namespace

Adjacency both_ways(const Adjacency& directed, const Context& context) {
  const Adjacency reversed = transposed(directed, context);
  const auto fill = [&](Index row, Tally& tally) {
    for (const Adjacency* part : {&directed, &reversed}) {
      for_each_edge(*part, row, [&](RowId target, double weight) {
        if (weight > 0) tally.add(target, weight);
      });
    }
  };
  return tallied(directed.size(), 3 * directed.offsets.back() / 2, fill, context);
}

Adjacency contracted(const Adjacency& graph, const Labels& groups, const Context& context) {
  const std::vector<RowIds> members = groups.members();
  const auto fill = [&](Index group, Tally& tally) {
    for (const RowId node : members[group]) {
      for_each_edge(graph, node,
                    [&](RowId target, double weight) { tally.add(groups.of_row[target], weight); });
    }
  };
  return tallied(groups.count, graph.offsets.back() / 4, fill, context);
}

Subgraphs::Subgraphs(const Adjacency& graph, const Labels& groups)
    : members(groups.members()), positions(graph.size()), graph_(graph), groups_(groups.of_row) {
  for (const RowIds& nodes : members) {
    for (RowId at = 0; at < count_of(nodes); ++at) positions[nodes[at]] = at;
  }
}

Adjacency Subgraphs::of(Index group) const {
  Adjacency own;
  Index most = 0;
  for (const RowId node : members[group]) most += graph_.row(node).size();
  own.targets.reserve(most);
  own.values.reserve(most);
  for (const RowId node : members[group]) {
    for_each_edge(graph_, node, [&](RowId next, double weight) {
      if (groups_[next] == group) own.add(positions[next], weight);
    });
    own.end_row();
  }
  return own;
}

}  // namespace lowdim::clustering
