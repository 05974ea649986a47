// Exact neighbours of every row, among points that fill a cube of --cols dimensions.

#include "lowdim/neighbors.hpp"

#include "base/random.hpp"
#include "base/require.hpp"
#include "harness.hpp"

namespace bench {
namespace {

using namespace lowdim;

void neighbors_in_cube(const Options& options, const Context& context) {
  const Matrix points = Random(0).matrix(options.rows_or(100000), options.cols_or(3));
  const double seconds = best_time(
      options, [&] { NeighborIndex(points, context).search_self(options.neighbors, context); });
  report(message(options.neighbors, " neighbours in ", points.rows(), " x ", points.cols()),
         options, seconds, 1e-6 * static_cast<double>(points.rows()), "Mrows/s");
}

[[maybe_unused]] const bool neighbors_added = add("neighbors", neighbors_in_cube);

}  // namespace
}  // namespace bench
