#include <cmath>
#include <cstdlib>

#include "base/random.hpp"
#include "base/require.hpp"
#include "knn_graph/strays.hpp"
#include "linalg/classical_scaling.hpp"
#include "linalg/principal_axes.hpp"
#include "lowdim/geodesic.hpp"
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

/// The number of rows from which paths are measured.
Index plan_landmarks(Index asked, Index size, Index n_axes) {
  // Paths between all of 2,000 rows take a few tenths of a second, and that grows as the square. A
  // hundred landmarks fix a plane to within about 1%.
  if (asked == kAutomatic) asked = size <= 2000 ? size : 80 + 10 * n_axes;
  return asked == kEveryRow ? size : std::min(size, asked);
}

Layout scale_paths(Chart& chart, const IsomapOptions& options, const Context& context) {
  const Index n_sources = plan_landmarks(options.n_landmarks, chart.graph.size(), chart.n_axes);
  require_room(n_sources, chart.graph.size());
  const RowIds landmarks = Random(options.seed).sample(chart.graph.size(), n_sources);
  const Yardstick yardstick = chart.yardstick(context);
  if (chart.geometry.is_thin) chart.graph = with_strays_as_leaves(chart.graph, context);
  const Geodesics geodesics(chart.graph, context);
  LandmarkMap map =
      landmark_scaling(geodesics.from(landmarks, context), landmarks, chart.n_axes, context);

  Layout layout{std::move(map.places), {std::move(map.eigenvalues)}};
  layout.report.converged = map.converged;
  if (n_sources < chart.graph.size()) {
    layout.report.n_landmarks = n_sources;
    // Landmarks are not a fair sample of directions.
    layout.report.eigenvalues = turn_to_principal_axes(layout.places, context).values;
  }
  smoothest_first(layout.places, layout.report.eigenvalues, 0, chart.graph);
  layout.fidelity = yardstick.measure(layout.places, context);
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
  require(options.n_landmarks == kAutomatic || options.n_landmarks == kEveryRow ||
              options.n_landmarks > options.n_components,
          "n_landmarks=", options.n_landmarks, " must be above n_components=", options.n_components,
          ".");
  Request request(options);
  request.strays = Strays::kept;  // Paths reach a stray as it is.
  const Input input = examine(rows, request, context);
  std::vector<Chart> charts = find_charts(input, context);
  for (Chart& chart : charts) chart.layout = scale_paths(chart, options, context);
  return join_charts(input, std::move(charts), {"path lengths"}, context);
}

}  // namespace lowdim
