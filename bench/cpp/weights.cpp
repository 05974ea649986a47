// The weights with which LLE rebuilds each row from its neighbours.

#include "base/random.hpp"
#include "base/require.hpp"
#include "harness.hpp"
#include "lowdim/spectral.hpp"

namespace bench {
namespace {

using namespace lowdim;

void rebuilding_weights(const Options& options, const Context& context) {
  // A flat sheet turned into the columns, so that the search for its neighbours is quick.
  const Matrix flat = Random(0).matrix(options.rows_or(100000), 3);
  const Matrix rows = flat * Random(1).matrix(3, options.cols_or(3));
  const Neighbors found = NeighborIndex(flat, context).search_self(options.neighbors, context);
  LleOptions lle;
  lle.n_components = options.components;
  for (const LleMethod method : {LleMethod::affine, LleMethod::standard}) {
    lle.method = method;
    const double seconds = best_time(options, [&] { lle_weights(rows, found, lle, context); });
    report(message(method == LleMethod::affine ? "affine" : "standard", " weights of ", rows.rows(),
                   " x ", rows.cols()),
           options, seconds, 1e-6 * static_cast<double>(rows.rows()), "Mrows/s");
  }
}

[[maybe_unused]] const bool weights_added = add("weights", rebuilding_weights);

}  // namespace
}  // namespace bench
