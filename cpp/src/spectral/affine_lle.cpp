#include <algorithm>

#include "base/require.hpp"
#include "spectral/alignment.hpp"
#include "spectral/axes.hpp"
#include "spectral/folds.hpp"
#include "spectral/joining.hpp"
#include "spectral/pruning.hpp"
#include "spectral/weights.hpp"

namespace lowdim {
namespace spectral {
namespace {

Request request_of(const LleOptions& options) {
  require(options.reg >= 0 && options.reg < 1e100, "reg must be from 0 to 1e100, got ", options.reg,
          ".");
  Request request(options, options.classical ? Family::classical_lle : Family::lle);
  request.method = options.method;
  request.n_landmarks = options.n_landmarks;
  request.reg = options.reg;
  return request;
}

/// On a thin sheet, some of the nearest may lie on another layer.
void keep_true_neighbors(Chart& chart, LleMethod method, const Context& context) {
  if (chart.plan.edges != Edges::without_jumps) return;
  const Index dimension = chart.plan.n_axes;
  const Index fewest = std::max(dimension + 2, fewest_lle_neighbors(method, dimension));
  chart.graph = without_jumps(chart.points(), chart.graph, dimension, fewest, context);
}

/// The cost y^T M y of a coordinate y.
struct Cost {
  Bottom bottom;  ///< M's.
  double noise;   ///< Eigenvalues closer than this differ by rounding.
};

Cost reconstruction_cost(Chart& chart, const LleOptions& options, const Context& context) {
  const Objective objective = chart.plan.objective;
  const Index dimension = chart.plan.n_axes;
  if (objective == Objective::affine_weights || objective == Objective::standard_weights) {
    // M = (I - W)^T (I - W), which is never formed and so keeps twice the digits.
    open_closed_classes(chart.graph, context);
    chart.graph =
        single_weights(chart.points(), std::move(chart.graph), dimension, options, context);
    return {bottom_of_weights(chart.graph, options, context), 1e-22};
  }
  // scikit-learn's modified LLE has a ridge of its own.
  const double reg = options.classical ? 1e-3 : options.reg;
  Adjacency matrix =
      alignment_matrix(chart.points(), chart.graph, options.method, dimension, reg, context);
  return {
      bottom_of_symmetric(std::move(matrix), Vector::Ones(chart.graph.size()), options, context),
      1e-11};
}

Layout cheapest_axes(const Chart& chart, const Cost& cost, const Context& context) {
  Unfolded best{cost.bottom(chart.plan.n_axes)};
  if (chart.plan.folds == Folds::turned_away) {
    best = unfolded(std::move(best.spectrum), chart.points(), chart.graph, cost.bottom, context);
  }
  smoothest_first(best.spectrum.vectors, best.spectrum.values, cost.noise, chart.graph);
  Layout layout = layout_of(std::move(best.spectrum));
  layout.is_folded = best.is_folded;
  return layout;
}

void scale_to_unit_length(Embedding& map) {
  RowVector lengths = map.places.colwise().norm();
  lengths = (lengths.array() > 0).select(lengths, 1);
  map.places.array().rowwise() /= lengths.array();
  map.parts.places.array().rowwise() /= lengths.array();
}

}  // namespace
}  // namespace spectral

Embedding affine_lle(const Rows& rows, const LleOptions& options, const Context& context) {
  using namespace spectral;
  // 1. Normalise the rows by an affine map.
  // 2. Estimate their dimension.
  const Input input = examine(rows, request_of(options), context, options.is_sample);

  // 3. Find each row's neighbours.
  std::vector<Chart> charts = find_charts(input, context);
  for (Chart& chart : charts) {
    keep_true_neighbors(chart, options.method, context);

    // 4. Find the weights that rebuild each row from its neighbours.
    const Cost cost = reconstruction_cost(chart, options, context);

    // 5. Find the coordinates that those weights rebuild best.
    chart.layout = cheapest_axes(chart, cost, context);
  }
  Embedding map = join_charts(input, std::move(charts), context);
  if (options.scale == AxisScale::length) scale_to_unit_length(map);
  return map;
}

}  // namespace lowdim
