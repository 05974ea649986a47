#include <algorithm>

#include "base/require.hpp"
#include "prepare/patch_sizes.hpp"
#include "spectral/alignment.hpp"
#include "spectral/axes.hpp"
#include "spectral/folds.hpp"
#include "spectral/joining.hpp"
#include "spectral/pruning.hpp"
#include "spectral/restoring.hpp"
#include "spectral/weights.hpp"

namespace lowdim {
namespace spectral {
namespace {

Request request_of(const Rows& rows, const LleOptions& options) {
  require(options.reg >= 0 && options.reg < 1e100, "reg must be from 0 to 1e100, got ", options.reg,
          ".");
  require(options.label_weight >= 0 && options.label_weight <= 1,
          "label_weight must be from 0 to 1, got ", options.label_weight, ".");
  Request request(options, options.classical ? Family::classical_lle : Family::lle);
  request.method = options.method;
  request.n_landmarks = options.n_landmarks;
  request.reg = options.reg;
  request.restore = options.restore_lengths;
  request.is_sample = options.is_sample;
  request.adjustment = {options.homogenize, options.label_weight};
  require(!options.neighbors || !request.adjustment.is_any(),
          "homogenize and label_weight choose their own neighbours, so neighbors cannot be given.");
  require(options.restore_lengths != Restore::always || request.is_self_correcting(),
          "restore_lengths=True is for method='affine' without labels; Isomap also keeps lengths.");
  if (options.label_weight > 0) {
    const auto is_label = [&](RowId label) { return label >= -1 && label < rows.rows(); };
    require(options.labels && rows.rows() > 0 && count_of(*options.labels) == rows.rows() &&
                std::all_of(options.labels->begin(), options.labels->end(), is_label),
            "label_weight needs a label for each of the ", rows.rows(), " rows.");
    require(options.n_landmarks == kAutomatic || options.n_landmarks == kEveryRow,
            "Labels belong to rows, and not to landmarks; use n_landmarks=None.");
    request.labels = options.labels;
    if (*std::max_element(options.labels->begin(), options.labels->end()) < 0)
      request.adjustment.label_weight = 0;
  }
  return request;
}

/// On a thin sheet, the nearest may be too few to outgrow the noise, or lie on another layer.
void fit_patches_to_sheet(Chart& chart, LleMethod method, const Context& context) {
  const Index dimension = chart.plan.n_axes;
  // Lists that had to be lengthened to span the sheet are no longer just the nearest.
  if (chart.spanning.widest_search == 0) {
    chart.n_neighbors = grow_patches(chart.index, chart.graph, dimension, chart.n_neighbors,
                                     chart.plan.most_neighbors, context);
  }
  if (chart.plan.edges != Edges::without_jumps) return;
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
  Spectrum best = cost.bottom(chart.plan.n_axes);
  if (chart.plan.folds == Folds::turned_away) {
    best = unfolded(std::move(best), chart.points(), chart.graph, cost.bottom, context);
  }
  smoothest_first(best.vectors, best.values, cost.noise, chart.graph);
  return layout_of(std::move(best));
}

/// Solved charts, and what they were made from.
struct Attempt {
  Input input;
  std::vector<Chart> charts;

  Verdict verdict() const { return joint_verdict(charts); }

  /// Pieces are easier to map than the whole, so a graph that falls into more of them never wins.
  void keep_better(Attempt other) {
    if (other.charts.size() <= charts.size() && is_better(other.verdict(), verdict()))
      *this = std::move(other);
  }
};

/// The last three of the paper's five steps. `examine` has taken the first two: it has normalised
/// the rows by an affine map, and estimated their dimension.
Attempt solve(Input input, const LleOptions& options, const Context& context) {
  // 3. Find each row's neighbours.
  std::vector<Chart> charts = find_charts(input, context);
  for (Chart& chart : charts) {
    fit_patches_to_sheet(chart, options.method, context);
    const Yardstick yardstick = chart.yardstick(context);
    const Adjacency distances = chart.plan.restore == Restore::never ? Adjacency() : chart.graph;

    // 4. Find the weights that rebuild each row from its neighbours.
    // 5. Find the coordinates that those weights rebuild best.
    chart.layout = cheapest_axes(chart, reconstruction_cost(chart, options, context), context);

    check_and_restore(chart, yardstick, distances, context);
  }
  return {std::move(input), std::move(charts)};
}

Attempt solve_in_one_space(Input input, const LleOptions& options, const Context& context) {
  Attempt best = solve(input, options, context);
  const bool has_centroids = !best.charts[0].rows;
  if (const auto other =
          second_request(input.request, input.facts, best.verdict(), has_centroids)) {
    input.request = *other;
    best.keep_better(solve(std::move(input), options, context));
  }
  return best;
}

/// The whitened map is judged first and by itself, so that no affine map of the rows changes
/// whether a good one is kept.
Attempt solve_in_best_space(const Rows& rows, const LleOptions& options, const Context& context) {
  Request request = request_of(rows, options);
  Attempt best = solve_in_one_space(examine(rows, request, context), options, context);
  if (request.is_self_correcting() && request.whiten == Whiten::automatic &&
      !best.charts[0].geometry.whitening.is_identity() && !settles_the_space(best.verdict())) {
    request.whiten = Whiten::never;
    request.n_components = best.input.request.n_components;
    Input plain = examine(rows, request, context);
    if (plain.facts.geometry.is_thin)
      best.keep_better(solve_in_one_space(std::move(plain), options, context));
  }
  return best;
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
  Attempt best = solve_in_best_space(rows, options, context);
  Embedding map = join_charts(best.input, std::move(best.charts), context);
  if (options.scale == AxisScale::length) scale_to_unit_length(map);
  return map;
}

}  // namespace lowdim
