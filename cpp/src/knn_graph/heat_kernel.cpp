#include "knn_graph/heat_kernel.hpp"

#include <algorithm>
#include <cmath>

namespace lowdim {

double bandwidth_of(const Adjacency& graph, double given) {
  if (given > 0) return given;
  std::vector<double> radii(graph.size());
  for (Index row = 0; row < graph.size(); ++row) radii[row] = graph.row_values(row).maxCoeff();
  const auto chosen = radii.begin() + 9 * (graph.size() - 1) / 10;
  std::nth_element(radii.begin(), chosen, radii.end());
  return *chosen > 0 ? *chosen : 1;
}

Adjacency heat_kernel(const Adjacency& graph, double bandwidth, const Context& context) {
  // No edge weighs less, or a few remote rows would all but split off and take an axis each.
  constexpr double kLightestEdge = 1e-4;
  Adjacency kernel = symmetrized(graph, context);
  context.parallel_for(kernel.offsets.back(), 1 << 16, [&](Index begin, Index end) {
    for (Index at = begin; at < end; ++at) {
      const double length = kernel.values[at] / bandwidth;
      kernel.values[at] = std::max(std::exp(-length * length), kLightestEdge);
    }
  });
  return kernel;
}

Vector row_sums(const Adjacency& matrix) {
  Vector sums(matrix.size());
  for (Index row = 0; row < matrix.size(); ++row) sums[row] = matrix.row_values(row).sum();
  return sums;
}

}  // namespace lowdim
