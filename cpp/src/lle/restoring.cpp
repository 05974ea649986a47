#include "lle/restoring.hpp"

#include <algorithm>

#include "knn_graph/strays.hpp"
#include "linalg/principal_axes.hpp"

namespace lowdim::lle {
namespace {

/// A patch can bear a few rows of another layer, but a path takes any short cut. So paths keep to
/// the first `count` edges of each list, unless that would split the graph.
Adjacency safest_edges(const Adjacency& graph, Index count, const Context& context) {
  const Adjacency kept = first_edges(graph, count);
  const bool is_whole = connected_components(kept, context).count == 1;
  return with_strays_as_leaves(is_whole ? kept : graph, context);
}

}  // namespace

std::optional<double> restore_lengths(Chart& chart, const ChartPlan& plan,
                                      const Yardstick& yardstick, const Adjacency& graph,
                                      Index n_edges, const Context& context) {
  Layout& layout = chart.layout;
  const bool is_forced = plan.restore == Restore::always;
  if (plan.restore == Restore::never ||
      (!is_forced && needs_no_restoring(layout.fidelity, plan.objective)))
    return {};

  Restored map = with_lengths_restored(safest_edges(graph, n_edges, context), chart.n_axes,
                                       plan.lengths, context);
  turn_to_principal_axes(map.places, context);
  const Fidelity fidelity = yardstick.measure(map.places, context);
  if (!is_forced && !is_better({fidelity, map.stress}, {layout.fidelity})) return {};
  layout.places = std::move(map.places);
  layout.fidelity = fidelity;
  layout.report.converged = true;  // The eigenvectors were a start at most.
  return map.stress;
}

}  // namespace lowdim::lle
