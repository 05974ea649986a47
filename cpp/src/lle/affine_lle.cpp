// Affine-invariant LLE, in the five steps of Mehta et al. (2017).

#include "lle/alignment.hpp"
#include "lle/folds.hpp"
#include "lle/misleading.hpp"
#include "lle/pruning.hpp"
#include "lle/restoring.hpp"
#include "lle/weights.hpp"
#include "space/whitening.hpp"
#include "spectral/axes.hpp"

namespace lowdim {
namespace lle {
namespace {

/// Solved charts, and what they were made from.
struct Attempt {
  Input input;
  std::vector<Chart> charts;
  Objective objective{};      ///< Of the largest chart.
  Verdict verdict{};          ///< The fidelity of all the charts, and the rest of the largest.
  bool is_ambiguous = false;  ///< Whether another attempt gave a different map that is as good.
};

/// The cost y^T M y of a coordinate y.
struct Cost {
  Bottom bottom;  ///< M's.
  double noise;   ///< Eigenvalues closer than this differ by rounding.
};

Cost reconstruction_cost(Chart& chart, Objective objective, const LleOptions& options,
                         const Context& context) {
  const Index dimension = chart.n_axes;
  if (objective == Objective::affine_weights || objective == Objective::standard_weights ||
      objective == Objective::least_squares_weights) {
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

Layout cheapest_axes(const Chart& chart, const ChartPlan& plan, const Cost& cost,
                     const Context& context) {
  Spectrum best = cost.bottom(chart.n_axes);
  if (plan.turns_folds_away) {
    best = unfolded(std::move(best), chart.points(), chart.graph, cost.bottom, context);
  }
  spectral::smoothest_first(best.vectors, best.values, cost.noise, chart.graph);
  return spectral::layout_of(std::move(best));
}

void scale_to_unit_length(Embedding& map) {
  RowVector lengths = map.places.colwise().norm();
  lengths = (lengths.array() > 0).select(lengths, 1);
  map.places.array().rowwise() /= lengths.array();
  map.parts.places.array().rowwise() /= lengths.array();
}

/// One pass through the paper's last three steps.
Attempt solve(Input input, const LleOptions& options, const Context& context) {
  // 3. Find each row's neighbours.
  std::vector<Chart> charts = spectral::find_charts(input, context);
  Attempt attempt{std::move(input), std::move(charts)};
  for (Chart& chart : attempt.charts) {
    const ChartPlan plan = plan_chart(options, attempt.input.request, chart.geometry,
                                      chart.graph.size(), chart.points().cols());
    const bool are_layers_apart =
        !plan.pruning || drop_jumps(chart.points(), chart.graph, *plan.pruning, context);
    const Yardstick yardstick = chart.yardstick(context);
    const Adjacency distances = plan.restore == Restore::never ? Adjacency() : chart.graph;

    // 4. Find the weights that rebuild each row from its neighbours.
    // 5. Find the coordinates that those weights rebuild best.
    chart.layout = cheapest_axes(
        chart, plan, reconstruction_cost(chart, plan.objective, options, context), context);

    chart.layout.fidelity = yardstick.measure(chart.layout.places, context);
    const std::optional<double> stress =
        restore_lengths(chart, plan, yardstick, distances, context);
    if (&chart != attempt.charts.data()) continue;
    attempt.objective = plan.objective;
    attempt.verdict = {{}, stress, are_layers_apart, attempt.charts.size()};
  }
  static_cast<Fidelity&>(attempt.verdict) = spectral::joint_fidelity(attempt.charts);
  return attempt;
}

/// The `first` attempt, unless whitening or centroids have harmed it and a second one is better.
Attempt best_of_two(Attempt first, const LleOptions& options, const Context& context) {
  const Chart& held = first.charts[0];
  const std::optional<Request> request =
      second_request(first.input, held, first.verdict, options, context);
  if (!request) return first;
  Input input = spectral::examine(first.input.rows, *request, context);
  if (!input.geometry.is_thin) return first;
  Attempt second = solve(std::move(input), options, context);
  // Shear can press the layers of a sheet into one, which then maps well. Whitening parts them.
  const auto overlap_of = [&](const Chart& chart) {
    return overlap(whitened(chart.anchors, held.geometry.whitening, context), chart.layout.places,
                   context);
  };
  const bool hides_layers =
      shows_layers(held, first.verdict) &&
      overlap_of(second.charts[0]) > std::max(kSlightOverlap, overlap_of(held));
  if (hides_layers) return first;
  // Layers that one space shows are there in the other too.
  if (!first.verdict.are_layers_apart) second.verdict.are_layers_apart = false;
  first.is_ambiguous = second.is_ambiguous =
      are_rivals(first.verdict, second.verdict) && disagree(held, second.charts[0], context);
  return std::move(replaces(second.verdict, first.verdict) ? second : first);
}

}  // namespace
}  // namespace lle

Embedding affine_lle(const Rows& rows, const LleOptions& options, const Context& context) {
  using namespace lle;
  // 1. Normalise the rows by an affine map.
  // 2. Estimate their dimension.
  Input input = spectral::examine(rows, plan_request(rows, options, context), context);

  // 3 to 5, and again if the map is poor.
  Attempt best = best_of_two(solve(std::move(input), options, context), options, context);

  const spectral::Joining joining =
      plan_joining(options, best.input.request, best.objective, best.verdict);
  const bool is_twisted = best.verdict.stress && may_twist(best.charts[0]);
  const Geometry geometry = best.charts[0].geometry;
  const RowIds mapped = best.charts[0].rows.value_or(best.input.distinct);
  Embedding map = spectral::join_charts(best.input, std::move(best.charts), joining, context);
  if (is_self_correcting(options)) {
    map.plan.emplace_back("lengths_restored", best.verdict.stress.has_value());
    const auto doubt = [&]() -> const char* {
      if (is_twisted) return kTwistWarning;
      if (best.is_ambiguous) return kRivalWarning;
      return merges_layers(rows, mapped, geometry, map.places, context) ? kLayersWarning : nullptr;
    };
    if (const char* text = map.warnings.empty() ? doubt() : nullptr)
      map.warnings.emplace_back(text);
  }
  if (options.scale == AxisScale::length) scale_to_unit_length(map);
  return map;
}

bool is_thin_sheet(const Rows& rows, Index n_components, const Context& context) {
  LleOptions options;
  options.n_components = n_components;
  return spectral::is_sheet(rows, lle::plan_request(rows, options, context), context);
}

}  // namespace lowdim
