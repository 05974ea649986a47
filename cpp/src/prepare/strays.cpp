#include "prepare/strays.hpp"

#include <algorithm>

#include "graph/components.hpp"

namespace lowdim {

std::vector<char> find_strays(const Adjacency& graph, double ratio) {
  Vector radii(graph.size());
  for (Index row = 0; row < graph.size(); ++row) {
    radii[row] = graph.values[graph.offsets[row + 1] - 1];
  }
  std::vector<char> remote(graph.size());
  for (Index row = 0; row < graph.size(); ++row) {
    remote[row] = static_cast<char>(radii[row] / ratio > radii[*(graph.row(row).end() - 1)]);
  }
  std::vector<char> strays = remote;
  if (std::count(remote.begin(), remote.end(), 1) == 0) return strays;
  for (Index row = 0; row < graph.size(); ++row) {
    if (remote[row]) continue;
    for (const RowId target : graph.row(row)) strays[target] = 0;
  }
  return strays;
}

Adjacency with_strays_as_leaves(const Adjacency& graph, const Context& context) {
  const std::vector<char> strays = find_strays(graph, 1.5);
  if (std::count(strays.begin(), strays.end(), 1) == 0) return graph;
  Adjacency kept;
  for (Index row = 0; row < graph.size(); ++row) {
    for (Index edge = graph.offsets[row]; edge < graph.offsets[row + 1]; ++edge) {
      if (strays[graph.targets[edge]]) continue;
      kept.add(graph.targets[edge], graph.values[edge]);
      if (strays[row]) break;
    }
    kept.end_row();
  }
  return connected_components(kept, context).count == 1 ? kept : graph;
}

}  // namespace lowdim
