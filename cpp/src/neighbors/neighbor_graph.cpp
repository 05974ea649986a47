#include "neighbors/neighbor_graph.hpp"

#include <algorithm>

namespace lowdim {

Adjacency neighbor_graph(const Neighbors& neighbors, Index count) {
  const Index size = neighbors.indices.rows();
  Adjacency graph;
  graph.offsets.resize(size + 1);
  graph.targets.resize(size * count);
  graph.values.resize(size * count);
  for (Index row = 0; row < size; ++row) {
    graph.offsets[row + 1] = (row + 1) * count;
    std::copy_n(&neighbors.indices(row, 0), count, &graph.targets[row * count]);
    std::copy_n(&neighbors.distances(row, 0), count, &graph.values[row * count]);
  }
  return graph;
}

}  // namespace lowdim
