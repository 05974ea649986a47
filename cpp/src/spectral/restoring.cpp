#include "spectral/restoring.hpp"

#include <algorithm>

#include "prepare/strays.hpp"
#include "spectral/axes.hpp"

namespace lowdim::spectral {
namespace {

/// A patch can bear a few rows of another layer, but a path takes any short cut. So paths keep to
/// the first `count` edges of each list, unless that would split the graph.
Adjacency safest_edges(const Adjacency& graph, Index count, const Context& context) {
  const Adjacency kept = first_edges(graph, count);
  const bool is_whole = connected_components(kept, context).count == 1;
  return with_strays_as_leaves(is_whole ? kept : graph, context);
}

}  // namespace

void check_and_restore(Chart& chart, const Yardstick& yardstick, const Adjacency& graph,
                       const Context& context) {
  const GraphPlan& plan = chart.plan;
  Layout& layout = chart.layout;
  layout.verdict = {yardstick.measure(layout.places, context)};
  const bool is_forced = plan.restore == Restore::always;
  if (plan.restore == Restore::never ||
      (!is_forced && needs_no_restoring(layout.verdict, plan.objective)))
    return;

  Restored map = with_lengths_restored(safest_edges(graph, plan.anchors.n_neighbors, context),
                                       plan.n_axes, plan.lengths, context);
  turn_to_principal_axes(map.places, context);
  const Verdict verdict{yardstick.measure(map.places, context), map.stress};
  if (!is_forced && !is_better(verdict, layout.verdict)) return;
  layout.places = std::move(map.places);
  layout.verdict = verdict;
  layout.report.converged = true;  // The eigenvectors were a start at most.
}

}  // namespace lowdim::spectral
