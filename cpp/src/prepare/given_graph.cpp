#include "prepare/given_graph.hpp"

#include <algorithm>

#include "base/require.hpp"
#include "prepare/points.hpp"

namespace lowdim {

void check_lists(const Neighbors& neighbors, Index size, Index n_neighbors) {
  require(neighbors.indices.size() > 0 && neighbors.indices.rows() == size &&
              neighbors.indices.cols() == n_neighbors && neighbors.distances.rows() == size &&
              neighbors.distances.cols() == n_neighbors,
          "neighbors must list n_neighbors=", n_neighbors, " rows for each of the ", size,
          " rows.");
  require(neighbors.indices.minCoeff() >= 0 && neighbors.indices.maxCoeff() < size,
          "neighbors holds an index outside the ", size, " rows.");
  require(neighbors.distances.allFinite() && neighbors.distances.minCoeff() >= 0,
          "neighbors holds a distance that is negative, NaN or infinite.");
}

Adjacency given_graph(const Neighbors& neighbors, Index n_neighbors, const RowIds& firsts) {
  const Index size = count_of(firsts);
  check_lists(neighbors, size, n_neighbors);
  RowIds nodes(size);
  for (RowId row = 0, next = 0; row < size; ++row) {
    nodes[row] = firsts[row] == row ? next++ : nodes[firsts[row]];
  }
  Adjacency graph;
  for (Index row = 0; row < size; ++row) {
    if (firsts[row] != row) continue;
    const Index first = graph.offsets.back();
    for (Index at = 0; at < n_neighbors; ++at) {
      const RowId node = nodes[neighbors.indices(row, at)];
      const bool listed = std::count(graph.targets.begin() + first, graph.targets.end(), node) > 0;
      if (node != nodes[row] && !listed) graph.add(node, neighbors.distances(row, at));
    }
    if (2 * (count_of(graph.targets) - first) <= n_neighbors) {
      graph.targets.resize(first);
      graph.values.resize(first);
    }
    graph.end_row();
  }
  return graph;
}

}  // namespace lowdim
