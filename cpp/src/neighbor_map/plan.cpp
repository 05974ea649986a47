#include "neighbor_map/plan.hpp"

#include <algorithm>
#include <cmath>

#include "base/require.hpp"
#include "base/row_ids.hpp"
#include "kernels/forces.hpp"

namespace lowdim::neighbor_map {
namespace {

/// Fewer nodes are mapped as they are, from the layout.
constexpr Index kLeastCoarsened = 128;
/// A coarse graph of more nodes is coarsened again.
constexpr Index kMostCoarsest = 16'000;

bool is_picture(const NeighborMapOptions& options) {
  return options.n_components <= kernels::kMostMapAxes;
}

double separation_of(const NeighborMapOptions& options) {
  return options.separation.value_or(is_picture(options) ? 1.04 : 4);
}

/// Goes smoothly from the value for a small map to that for a large one. A large map spreads out
/// more slowly, and the field of its repulsion is smoother.
double by_size(Index n_nodes, double small, double large) {
  const double odds = std::pow(static_cast<double>(n_nodes) / kMostCoarsest, 2);
  return (small + odds * large) / (1 + odds);
}

/// Starts from a coarser map, whose gaps the pull keeps open while each cluster sorts its rows.
Stage refining_stage(Index n_nodes, Index n_steps, const NeighborMapOptions& options) {
  Stage stage;
  stage.n_steps = n_steps;
  stage.n_easing = std::lround(by_size(n_nodes, 0.35, 0.2) * static_cast<double>(n_steps));
  stage.n_fading = 3 * n_steps / 10;
  stage.late = separation_of(options);
  stage.early = std::max(3.0, stage.late);
  stage.tolerance = 0.2;
  if (is_picture(options)) {
    stage.start_radius = std::clamp(0.06 * std::sqrt(n_nodes), stage.least_radius, 30.0);
    stage.pull = by_size(n_nodes, 26, 21) * options.distance_weight;
    // A handful of rows answer each other's every move, and long steps would make them swing.
    stage.first_rate = 2.2 * std::min(1.0, std::pow(static_cast<double>(n_nodes) / 16, 2));
    stage.momentum = 0.93;
    stage.steps_per_repulsion = std::lround(by_size(n_nodes, 1, 3));
    stage.opening = by_size(n_nodes, stage.opening, 0.7);
  } else {
    // The attraction keeps the gaps by itself. The sampled repulsion is noisy, and needs short
    // steps.
    stage.start_radius = stage.least_radius = 3;
    stage.pull = 5 * options.distance_weight;
    stage.momentum = 0.8;
  }
  return stage;
}

/// Starts from the layout, under so much attraction that the clusters form whole.
Stage forming_stage(Index n_steps, double layout_weight, const NeighborMapOptions& options) {
  Stage stage;
  stage.name = "sketching the map";
  stage.n_steps = n_steps;
  stage.n_early = 3 * n_steps / 10;
  stage.n_easing = 9 * n_steps / 20;
  stage.late = std::max(3.5, separation_of(options));
  stage.early = std::max(12.0, stage.late);
  // A stronger pull cuts clusters in two where the layout stretches them.
  stage.pull = 0.4 * layout_weight;
  stage.first_rate = 1.3;
  stage.momentum = 0.85;
  if (is_picture(options)) {
    stage.steps_per_repulsion = 2;
  } else {
    stage.n_fading = n_steps / 3;
  }
  return stage;
}

}  // namespace

double Stage::exaggeration(Index step) const {
  const double eased = static_cast<double>(step - n_early + 1) / static_cast<double>(n_easing + 1);
  return early * std::pow(late / early, std::clamp(eased, 0.0, 1.0));
}

double Stage::rate(Index step) const {
  return first_rate *
         std::min(1.0, static_cast<double>(n_steps - step) / static_cast<double>(n_fading + 1));
}

void check_options(const Rows& rows, const NeighborMapOptions& options) {
  require(options.n_components >= 1 && options.n_components <= kernels::kMostComponents,
          "NeighborMap draws 1 to ", kernels::kMostComponents,
          " components, got n_components=", options.n_components, ".");
  require(options.n_neighbors.value_or(2) >= 2, "n_neighbors must be at least 2.");
  require(options.max_iter.value_or(1) >= 1, "max_iter must be at least 1.");
  const double separation = options.separation.value_or(1);
  require(separation >= 0.5 && separation <= 100, "separation must be from 0.5 to 100, got ",
          separation, ".");
  require(options.distance_weight >= 0 && options.distance_weight <= 100,
          "distance_weight must be from 0 to 100, got ", options.distance_weight, ".");
  require(options.label_weight >= 0 && options.label_weight <= 1,
          "label_weight must be from 0 to 1, got ", options.label_weight, ".");
  require(rows.rows() > 0 || options.neighbors, "NeighborMap needs rows, or a graph of them.");
  require(options.label_weight == 0 || rows.rows() > 0,
          "label_weight needs X, to find each row's nearest rows of its own class.");
  const Index n_rows = rows.rows() > 0 ? rows.rows() : options.neighbors->n_rows();
  require(options.label_weight == 0 || count_of(options.labels) == n_rows,
          "label_weight needs a label for each of the ", n_rows, " rows, got ",
          options.labels.size(), ".");
  const Matrix& init = options.init;
  require(init.size() == 0 || (init.rows() <= n_rows && init.cols() == options.n_components),
          "init must have n_components=", options.n_components, " columns and at most the ", n_rows,
          " rows of X, got ", init.rows(), " rows and ", init.cols(), " columns.");
  require(!init.array().isInf().any(), "init holds infinity; use NaN for a row that it lacks.");
}

MapPlan plan_map(Index n_nodes, const NeighborMapOptions& options) {
  const Index n_steps = options.max_iter.value_or(is_picture(options) ? 200 : 100);
  MapPlan plan{std::lround(by_size(n_nodes, 4, 8)), {refining_stage(n_nodes, n_steps, options)}};
  if (options.init.size() > 0) {
    // An earlier map is right in its detail too, so it starts large and lets go of no row.
    Stage& stage = plan.stages[0];
    stage.pull = 24 * options.distance_weight;
    stage.tolerance = Stage().tolerance;
    if (is_picture(options)) stage.start_radius = std::max(stage.start_radius, 15.0);
    return plan;
  }
  if (n_nodes < kLeastCoarsened) return plan;
  for (Index size = n_nodes / plan.ratio; size > kMostCoarsest; size /= plan.ratio) {
    Stage between = refining_stage(size, std::min<Index>(n_steps, 100), options);
    between.name = "sketching the map";
    between.late = std::max(between.late, 2.0);
    plan.stages.push_back(between);
  }
  // Few rows lose more of the layout as their clusters form. So their coarse map is bent further
  // back to it, and is then held more loosely, which lets a cracked cluster close again.
  const double fewness = std::sqrt(std::min(1 + 4000 / static_cast<double>(n_nodes), 8.0));
  const double layout_weight = fewness * options.distance_weight;
  plan.warp = 1 - std::exp(-2.4 * fewness * layout_weight);
  plan.warp_width = 0.3 / fewness;
  plan.stages[0].pull /= fewness;
  plan.stages.push_back(
      forming_stage(std::clamp<Index>(2 * n_steps, 50, 160), layout_weight, options));
  std::reverse(plan.stages.begin(), plan.stages.end());
  return plan;
}

double firmness(const Stage& first, double radius) {
  return std::max(1 - first.least_radius / radius, 0.1);
}

// Classes that overlap part only once a few percent are left between them, which is then at 0.5.
double class_share(double label_weight) { return 1 - std::pow(1 - label_weight, 6); }

}  // namespace lowdim::neighbor_map
