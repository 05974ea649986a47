#include "base/random.hpp"
#include "base/require.hpp"
#include "linalg/classical_scaling.hpp"
#include "linalg/product.hpp"
#include "lowdim/geodesic.hpp"
#include "prepare/strays.hpp"
#include "spectral/axes.hpp"
#include "spectral/joining.hpp"

namespace lowdim {
namespace spectral {
namespace {

/// Landmarks are not a fair sample of directions, so the map is turned to its own principal axes.
void turn_to_principal_axes(Matrix& places, Vector& squares, const Context& context) {
  places.rowwise() -= RowVector(places.colwise().mean());
  const Eigenpairs principal = symmetric_eigen(product(places.transpose(), places));
  places = product(places, principal.vectors, context);
  squares = principal.values;
}

Layout scale_paths(Chart& chart, std::uint64_t seed, const Context& context) {
  const GraphPlan& plan = chart.plan;
  const RowIds landmarks = Random(seed).sample(chart.graph.size(), plan.path_sources);
  if (plan.edges == Edges::strays_as_leaves)
    chart.graph = with_strays_as_leaves(chart.graph, context);
  const Geodesics geodesics(chart.graph, context);
  LandmarkMap map =
      landmark_scaling(geodesics.from(landmarks, context), landmarks, plan.n_axes, context);

  Layout layout{std::move(map.places), {std::move(map.eigenvalues)}};
  if (plan.path_sources < chart.graph.size()) {
    layout.report.n_landmarks = plan.path_sources;
    turn_to_principal_axes(layout.places, layout.report.eigenvalues, context);
  }
  smoothest_first(layout.places, layout.report.eigenvalues, 0, chart.graph);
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
