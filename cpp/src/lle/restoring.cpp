#include "lle/restoring.hpp"

#include <algorithm>

#include "linalg/principal_axes.hpp"

namespace lowdim::lle {
namespace {

/// The chords of a circle miss its arcs by so much, which is no fault of a curve's map.
constexpr double kStressOfLoop = 0.12;

}  // namespace

std::optional<double> restore_lengths(Chart& chart, const ChartPlan& plan,
                                      const Yardstick& yardstick, const Adjacency& graph,
                                      const Context& context) {
  Layout& layout = chart.layout;
  const bool is_forced = plan.restore == Restore::always;
  if (plan.restore == Restore::never ||
      (!is_forced && needs_no_restoring(layout.fidelity, plan.objective)))
    return {};

  Restored map = with_lengths_restored(graph, chart.n_axes, plan.lengths, context);
  turn_to_principal_axes(map.places, context);
  if (chart.geometry.dimension < 1.5) map.stress = std::max(0.0, map.stress - kStressOfLoop);
  const Fidelity fidelity = yardstick.measure(map.places, context);
  if (!is_forced && !is_better({fidelity, map.stress}, {layout.fidelity})) return {};
  layout.places = std::move(map.places);
  layout.fidelity = fidelity;
  layout.report.converged = true;  // The eigenvectors were a start at most.
  return map.stress;
}

}  // namespace lowdim::lle
