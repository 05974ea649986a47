#include "knn_graph/strays.hpp"

#include <algorithm>

#include "graph/components.hpp"

namespace lowdim {

namespace {

Vector list_radii(const Adjacency& graph) {
  Vector radii(graph.size());
  for (Index row = 0; row < graph.size(); ++row) {
    radii[row] = graph.values[graph.offsets[row + 1] - 1];
  }
  return radii;
}

/// The rows whose lists reach `ratio` times as far as that of their last neighbour.
std::vector<char> remote_rows(const Adjacency& graph, const Vector& radii, double ratio) {
  std::vector<char> remote(graph.size());
  for (Index row = 0; row < graph.size(); ++row) {
    remote[row] = static_cast<char>(radii[row] / ratio > radii[*(graph.row(row).end() - 1)]);
  }
  return remote;
}

/// Those of the `remote` rows that no other kind of row lists.
std::vector<char> unlisted(const std::vector<char>& remote, const Adjacency& graph) {
  std::vector<char> strays = remote;
  if (std::count(remote.begin(), remote.end(), 1) == 0) return strays;
  for (Index row = 0; row < graph.size(); ++row) {
    if (remote[row]) continue;
    for (const RowId target : graph.row(row)) strays[target] = 0;
  }
  return strays;
}

}  // namespace

std::vector<char> find_outliers(const Adjacency& graph, const Context& context) {
  constexpr double kAboveNeighbors = 5;
  constexpr double kAboveMost = 20;
  const Vector radii = list_radii(graph);
  std::vector<char> remote = remote_rows(graph, radii, kAboveNeighbors);
  Vector sorted = radii;
  const auto usual = sorted.begin() + 9 * (sorted.size() - 1) / 10;
  std::nth_element(sorted.begin(), usual, sorted.end());
  if (radii.maxCoeff() / kAboveMost > *usual) {
    // Many outliers list each other. A sparse group that lists nothing else is an island, though.
    const Labels closed = closed_classes(graph, context);
    for (Index row = 0; row < graph.size(); ++row) {
      if (radii[row] / kAboveMost > *usual && closed.of_row[row] < 0) remote[row] = 1;
    }
  }
  return unlisted(remote, graph);
}

Adjacency with_strays_as_leaves(const Adjacency& graph, const Context& context) {
  const std::vector<char> strays = unlisted(remote_rows(graph, list_radii(graph), 1.5), graph);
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
