// The sparse eigensolver, on the neighbour graph of points that fill a box of --cols dimensions.

#include <algorithm>

#include "base/random.hpp"
#include "base/require.hpp"
#include "eigs/bottom.hpp"
#include "graph/components.hpp"
#include "harness.hpp"
#include "neighbors/method.hpp"

namespace bench {
namespace {

using namespace lowdim;

/// The box is four times as long as it is wide, like the Swiss roll.
Adjacency box_graph(const Options& options, const Context& context) {
  Matrix points = Random(0).matrix(options.rows_or(100000), options.cols_or(2));
  points.col(0) *= 4;
  Adjacency graph =
      as_graph(NeighborIndex(points, context).search_self(options.neighbors, context));
  open_closed_classes(graph);
  return graph;
}

void time_spectrum(const char* name, const Options& options,
                   const std::function<Spectrum()>& solve) {
  Spectrum spectrum;
  const double seconds = best_time(options, [&] { spectrum = solve(); });
  require(spectrum.converged, "The eigensolver stopped at a residual of ", spectrum.residual, ".");
  const Index rows = spectrum.vectors.rows();
  report(message(name, " of ", rows, " rows, ",
                 spectrum.solver == EigenSolver::direct ? "direct, " : "iterative, ",
                 spectrum.n_iter, " steps"),
         options, seconds, 1e-6 * static_cast<double>(rows), "Mrows/s");
}

void eigenvectors_of_weights(const Options& options, const Context& context) {
  Adjacency weights = box_graph(options, context);
  for (Index row = 0; row < weights.size(); ++row) {
    weights.row_values(row).setConstant(1 / static_cast<double>(weights.row(row).size()));
  }
  time_spectrum("LLE eigenvectors", options,
                [&] { return bottom_of_weights(weights, {}, context)(options.components); });
}

void eigenvectors_of_laplacian(const Options& options, const Context& context) {
  const Adjacency graph = symmetrized(box_graph(options, context));
  Adjacency laplacian;
  for (RowId row = 0; row < graph.size(); ++row) {
    laplacian.add(row, static_cast<double>(graph.row(row).size()));
    for (const RowId target : graph.row(row)) laplacian.add(target, -1);
    laplacian.end_row();
  }
  time_spectrum("Laplacian eigenvectors", options, [&] {
    return bottom_of_symmetric(laplacian, Vector::Ones(graph.size()), {},
                               context)(options.components);
  });
}

[[maybe_unused]] const bool eigs_added =
    add("eigs-lle", eigenvectors_of_weights) && add("eigs-laplacian", eigenvectors_of_laplacian);

}  // namespace
}  // namespace bench
