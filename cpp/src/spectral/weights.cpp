#include "spectral/weights.hpp"

#include "spectral/patch.hpp"

namespace lowdim::spectral {

Adjacency affine_weights(const Rows& points, Adjacency graph, Index dimension,
                         const Context& context) {
  const auto solve = [&](Patch& patch, Index row) {
    patch.decompose(dimension);
    patch.tangent_weights(graph.row_values(row));
  };
  for_each_patch(points, graph, points, context, solve, "weights");
  return graph;
}

Adjacency standard_weights(const Rows& points, Adjacency graph, double reg,
                           const Context& context) {
  const auto solve = [&](Patch& patch, Index row) {
    patch.regularized_weights(reg, graph.row_values(row));
  };
  for_each_patch(points, graph, points, context, solve, "weights");
  return graph;
}

}  // namespace lowdim::spectral
