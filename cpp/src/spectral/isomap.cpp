#include <cmath>
#include <cstdlib>

#include "base/random.hpp"
#include "base/require.hpp"
#include "linalg/classical_scaling.hpp"
#include "lowdim/geodesic.hpp"
#include "prepare/strays.hpp"
#include "spectral/axes.hpp"
#include "spectral/joining.hpp"

namespace lowdim {
namespace spectral {
namespace {

/// Asks for the memory without touching it, so that a refusal comes before the paths are sought.
void require_room(Index n_sources, Index n_rows) {
  const double bytes =
      static_cast<double>(n_sources) * static_cast<double>(4 * n_rows + 8 * n_sources);
  if (bytes < 1e9) return;  // Then memory is short for any fit, and std::bad_alloc says so.
  void* volatile room = bytes < 0x1p39 ? std::malloc(static_cast<std::size_t>(bytes)) : nullptr;
  const bool is_there = room != nullptr;
  std::free(room);
  require(is_there, "The paths from ", n_sources, " of ", n_rows, " rows need ",
          std::llround(bytes / 1e9),
          " GB, which is more than there is; use n_landmarks='auto', or a few hundred.");
}

Layout scale_paths(Chart& chart, std::uint64_t seed, const Context& context) {
  const GraphPlan& plan = chart.plan;
  require_room(plan.path_sources, chart.graph.size());
  const RowIds landmarks = Random(seed).sample(chart.graph.size(), plan.path_sources);
  const Yardstick yardstick = chart.yardstick(context);
  if (plan.edges == Edges::strays_as_leaves)
    chart.graph = with_strays_as_leaves(chart.graph, context);
  const Geodesics geodesics(chart.graph, context);
  LandmarkMap map =
      landmark_scaling(geodesics.from(landmarks, context), landmarks, plan.n_axes, context);

  Layout layout{std::move(map.places), {std::move(map.eigenvalues)}};
  if (plan.path_sources < chart.graph.size()) {
    layout.report.n_landmarks = plan.path_sources;
    // Landmarks are not a fair sample of directions.
    layout.report.eigenvalues = turn_to_principal_axes(layout.places, context);
  }
  smoothest_first(layout.places, layout.report.eigenvalues, 0, chart.graph);
  layout.verdict = {yardstick.measure(layout.places, context)};
  layout.places *= geodesics.unit();
  layout.report.eigenvalues *= geodesics.unit();
  layout.report.eigenvalues *= geodesics.unit();
  require(layout.report.eigenvalues.allFinite(),
          "The squared distances between rows overflow float64; rescale the data.");
  return layout;
}

}  // namespace
}  // namespace spectral

Embedding isomap(const Rows& rows, const IsomapOptions& options, const Context& context) {
  using namespace spectral;
  Request request(options, Family::isomap);
  request.n_landmarks = options.n_landmarks;
  const Input input = examine(rows, request, context);
  std::vector<Chart> charts = find_charts(input, context);
  for (Chart& chart : charts) chart.layout = scale_paths(chart, options.seed, context);
  return join_charts(input, std::move(charts), context);
}

}  // namespace lowdim
