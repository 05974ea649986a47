#include "lle/weights.hpp"

#include "base/require.hpp"
#include "neighbors/method.hpp"
#include "space/patch.hpp"

namespace lowdim {
namespace {

/// Whether least squares settles the weights, which needs members that are affinely independent.
bool has_one_solution(Patch& patch) {
  const Index needed = patch.size() - 1;
  if (needed > patch.offsets().cols()) return false;
  patch.decompose(0);
  return needed == 0 || patch.variances()[needed - 1] > 1e-10 * patch.variances()[0];
}

}  // namespace

Adjacency lle::single_weights(const Rows& points, Adjacency graph, Index dimension,
                              const LleOptions& options, const Context& context) {
  const auto solve = [&](Patch& patch, Index row) {
    if (options.method == LleMethod::standard) {
      patch.regularized_weights(options.reg, graph.row_values(row));
    } else if (options.method == LleMethod::paper) {
      patch.regularized_weights(has_one_solution(patch) ? 0 : options.reg, graph.row_values(row));
    } else {
      patch.decompose(dimension);
      patch.tangent_weights(graph.row_values(row));
    }
  };
  for_each_patch(points, graph, points, context, solve, "weights");
  return graph;
}

Matrix lle_weights(const Rows& rows, const Neighbors& neighbors, const LleOptions& options,
                   const Context& context) {
  require(options.method == LleMethod::affine || options.method == LleMethod::standard,
          "Only the affine and the standard method have one weight vector a row.");
  require(options.n_components >= 1, "n_components must be at least 1, got ", options.n_components,
          ".");
  const Index count = neighbors.indices.cols();
  require(count > 0 && rows.rows() > 0 && neighbors.indices.rows() == rows.rows() &&
              neighbors.distances.size() == neighbors.indices.size() &&
              neighbors.indices.minCoeff() >= 0 && neighbors.indices.maxCoeff() < rows.rows(),
          "neighbors must list as many of the ", rows.rows(), " rows for each of them.");
  const Adjacency weights =
      lle::single_weights(rows, as_graph(neighbors), options.n_components, options, context);
  return Eigen::Map<const Matrix>(weights.values.data(), rows.rows(), count);
}

}  // namespace lowdim
