#include "base/adjacency.hpp"

#include <algorithm>
#include <numeric>

namespace lowdim {

void Adjacency::append(const Adjacency& other) {
  const Index shift = offsets.back();
  for (Index row = 1; row <= other.size(); ++row) offsets.push_back(shift + other.offsets[row]);
  targets.insert(targets.end(), other.targets.begin(), other.targets.end());
  values.insert(values.end(), other.values.begin(), other.values.end());
}

Adjacency with_edges(const Adjacency& graph, std::vector<Edge> edges) {
  std::stable_sort(edges.begin(), edges.end(),
                   [](const Edge& a, const Edge& b) { return a.from < b.from; });
  Adjacency out;
  out.targets.reserve(graph.targets.size() + edges.size());
  out.values.reserve(graph.targets.size() + edges.size());
  auto next = edges.begin();
  for (Index row = 0; row < graph.size(); ++row) {
    for (Index edge = graph.offsets[row]; edge < graph.offsets[row + 1]; ++edge) {
      out.add(graph.targets[edge], graph.values[edge]);
    }
    for (; next != edges.end() && next->from == row; ++next) out.add(next->to, next->value);
    out.end_row();
  }
  return out;
}

Adjacency transposed(const Adjacency& graph) {
  Adjacency out{std::vector<Index>(graph.size() + 2), RowIds(graph.targets.size()),
                std::vector<double>(graph.targets.size())};
  for (const RowId target : graph.targets) ++out.offsets[target + 2];
  std::partial_sum(out.offsets.begin(), out.offsets.end(), out.offsets.begin());
  for (RowId row = 0; row < graph.size(); ++row) {
    for (Index edge = graph.offsets[row]; edge < graph.offsets[row + 1]; ++edge) {
      const Index at = out.offsets[graph.targets[edge] + 1]++;
      out.targets[at] = row;
      out.values[at] = graph.values[edge];
    }
  }
  out.offsets.pop_back();
  return out;
}

Adjacency symmetrized(const Adjacency& graph) {
  const Adjacency reversed = transposed(graph);
  Adjacency out;
  out.targets.reserve(2 * graph.targets.size());
  out.values.reserve(2 * graph.targets.size());
  RowIds last_seen_from(graph.size(), -1);
  for (RowId row = 0; row < graph.size(); ++row) {
    for (const Adjacency* part : {&graph, &reversed}) {
      for (Index edge = part->offsets[row]; edge < part->offsets[row + 1]; ++edge) {
        const RowId target = part->targets[edge];
        if (last_seen_from[target] != row) out.add(target, part->values[edge]);
        last_seen_from[target] = row;
      }
    }
    out.end_row();
  }
  return out;
}

Sweep breadth_first(const Adjacency& symmetric, RowId start) {
  Sweep sweep;
  sweep.order.reserve(symmetric.size());
  std::vector<bool> seen(symmetric.size());
  const auto reach = [&](RowId row) {
    if (!seen[row]) sweep.order.push_back(row);
    seen[row] = true;
  };
  const auto n_reached = [&] { return static_cast<Index>(sweep.order.size()); };
  RowId next_root = 0;
  reach(start);
  for (Index at = 0; at < symmetric.size();) {
    while (at == n_reached()) reach(next_root++);
    const Index level_end = n_reached();
    sweep.widest_level = std::max(sweep.widest_level, level_end - at);
    for (; at < level_end; ++at) {
      if (at + 8 < n_reached()) __builtin_prefetch(symmetric.row(sweep.order[at + 8]).first);
      for (const RowId target : symmetric.row(sweep.order[at])) reach(target);
    }
  }
  return sweep;
}

RowIds positions_in(const RowIds& order) {
  RowIds positions(order.size());
  for (RowId at = 0; at < static_cast<RowId>(order.size()); ++at) positions[order[at]] = at;
  return positions;
}

Adjacency renumbered(const Adjacency& graph, const RowIds& order) {
  const RowIds positions = positions_in(order);
  Adjacency out{std::vector<Index>(graph.size() + 1), RowIds(graph.targets.size()),
                std::vector<double>(graph.targets.size())};
  for (Index at = 0; at < graph.size(); ++at) {
    out.offsets[at + 1] = out.offsets[at] + graph.row(order[at]).size();
  }
  for (Index row = 0; row < graph.size(); ++row) {
    Index at = out.offsets[positions[row]];
    for (Index edge = graph.offsets[row]; edge < graph.offsets[row + 1]; ++edge, ++at) {
      out.targets[at] = positions[graph.targets[edge]];
      out.values[at] = graph.values[edge];
    }
  }
  return out;
}

}  // namespace lowdim
