// The two forces of NeighborMap, on a finished map.

#include "base/random.hpp"
#include "base/require.hpp"
#include "harness.hpp"
#include "neighbor_map/curve_order.hpp"
#include "neighbor_map/divergence.hpp"
#include "neighbor_map/probabilities.hpp"

namespace bench {
namespace {

using namespace lowdim;
using namespace lowdim::neighbor_map;

void forces(const Options& options, const Context& context) {
  const Index count = options.rows_or(70'000);
  const Index n_axes = options.components;
  const Matrix rows = Random(0).matrix(count, options.cols_or(6));
  NeighborMapOptions chosen;
  chosen.n_components = n_axes;
  const MatrixF places = fit_neighbor_map(rows, chosen, context).map.parts().places.cast<float>();
  const JointAffinities p(as_probabilities(NeighborGraph(rows, {}, context).edges(), {}, context),
                          curve_order(places, context), context);
  const MatrixF map = places(p.order(), Eigen::indexing::all);

  // A pair takes a difference, its square and a force on each axis, a reciprocal, q^2 and a sum.
  const Index n_paired = std::min<Index>(count, 8192);
  MatrixF gradient;
  Repulsion every_pair(n_paired, n_axes, 0);
  double seconds =
      best_time(options, [&] { every_pair.sum(map.topRows(n_paired), gradient, context); });
  report(message("repulsion of all pairs of ", n_paired), options, seconds,
         1e-9 * static_cast<double>(n_paired * n_paired * (5 * n_axes + 3)), "GFLOP/s");

  constexpr Index steps = 32;  // The tree is built again now and then.
  Repulsion tree(count, n_axes, Stage().opening);
  seconds = best_time(options, [&] {
    for (Index step = 0; step < steps; ++step) tree.sum(map, gradient, context);
  });
  report(message("repulsion of ", count, " by the tree"), options, seconds / steps,
         1e-6 * static_cast<double>(count), "Mrows/s");

  const Divergence divergence(p, n_axes, 0, Random(0));
  seconds = best_time(options, [&] {
    context.parallel_for(count, 2048, [&](Index begin, Index end) {
      divergence.attract(map, begin, end, gradient.row(begin).data());
    });
  });
  report(message("attraction along ", p.n_words(), " edges"), options, seconds,
         1e-9 * static_cast<double>(p.n_words()), "Gedges/s");
}

[[maybe_unused]] const bool forces_added = add("forces", forces);

}  // namespace
}  // namespace bench
