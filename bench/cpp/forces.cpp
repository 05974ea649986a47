// The two forces of NeighborMap, on a finished map.

#include "base/random.hpp"
#include "base/require.hpp"
#include "harness.hpp"
#include "kernels/dispatch.hpp"
#include "neighbor_map/affinities.hpp"
#include "neighbor_map/graph.hpp"
#include "neighbor_map/repulsion.hpp"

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
  const RowIds order = tree_order(places, context);
  const MatrixF map = places(order, Eigen::indexing::all);
  const MapPlan plan = plan_map(count, chosen);

  // A pair takes a difference, its square and a force on each axis, a reciprocal, q^2 and a sum.
  const Index n_paired = std::min<Index>(count, 8192);
  MatrixF gradient;
  Repulsion every_pair(n_paired, n_axes, 0);
  double seconds =
      best_time(options, [&] { every_pair.sum(map.topRows(n_paired), gradient, context); });
  report(message("repulsion of all pairs of ", n_paired), options, seconds,
         1e-9 * static_cast<double>(n_paired * n_paired * (5 * n_axes + 3)), "GFLOP/s");

  constexpr Index steps = 32;  // The tree is built again now and then.
  Repulsion tree(count, n_axes, plan.schedule.opening);
  seconds = best_time(options, [&] {
    for (Index step = 0; step < steps; ++step) tree.sum(map, gradient, context);
  });
  report(message("repulsion of ", count, " by the tree"), options, seconds / steps,
         1e-6 * static_cast<double>(count), "Mrows/s");

  const NeighborIndex index(Rows(rows).subset(order), context);
  Adjacency graph = as_graph(index.search_self(plan.n_neighbors, context));
  to_probabilities(graph, 2, kPerplexityShare, context);
  const Affinities p = joint_affinities(graph, context);
  const auto attract = kernels::active<kernels::Forces>().of_axes[n_axes - 1].attract;
  seconds = best_time(options, [&] {
    context.parallel_for(p.n_slices(), 128, [&](Index begin, Index end) {
      attract({map.data(), p.rows.data(), p.offsets.data(), p.targets.data(), p.weights.data(),
               begin, end, 1, 0, gradient.data()});
    });
  });
  report(message("attraction along ", p.targets.size(), " edges"), options, seconds,
         8e-9 * static_cast<double>(p.targets.size()), "GB/s");
}

[[maybe_unused]] const bool forces_added = add("forces", forces);

}  // namespace
}  // namespace bench
