// The two hot loops of the direct eigensolver, in units that compare with the machine's limits.

#include "eigs/factors.hpp"

#include <optional>

#include "base/random.hpp"
#include "base/require.hpp"
#include "eigs/ordering.hpp"
#include "harness.hpp"
#include "neighbors/method.hpp"

namespace bench {
namespace {

using namespace lowdim;

void factor_and_solve(const Options& options, const Context& context) {
  const Matrix points = Random(0).matrix(options.rows_or(200000), options.cols_or(2));
  const Adjacency graph =
      symmetrized(as_graph(NeighborIndex(points, context).search_self(options.neighbors, context)));
  const eigs::Elimination elimination =
      eigs::eliminate(graph, eigs::fill_reducing_order(graph, context), context);
  // The graph's Laplacian plus the identity, which is positive definite.
  Adjacency matrix = renumbered(graph, elimination.order);
  matrix.values.assign(matrix.targets.size(), -1);
  Vector diagonal(matrix.size());
  for (Index row = 0; row < matrix.size(); ++row) {
    diagonal[row] = static_cast<double>(matrix.row(row).size() + 1);
  }

  std::optional<eigs::Factors> factors;
  const double factoring = best_time(
      options, [&] { factors.emplace(matrix, diagonal, true, 1e-16, elimination, context); });
  report(message("Cholesky factor of ", matrix.size(), " rows"), options, factoring,
         2e-9 * elimination.n_products(), "GFLOP/s");
  Matrix vectors = Random(1).matrix(4, matrix.size());
  const double solving = best_time(options, [&] { factors->solve(vectors, false, context); });
  // A solve reads the factor twice.
  report("4 solves with it", options, solving, 16e-9 * elimination.n_entries(), "GB/s");
}

[[maybe_unused]] const bool factors_added = add("factors", factor_and_solve);

}  // namespace
}  // namespace bench
