#include "neighbor_map/plan.hpp"

#include <algorithm>
#include <cmath>

#include "base/require.hpp"
#include "distance/metric.hpp"
#include "kernels/forces.hpp"

namespace lowdim::neighbor_map {

double Schedule::exaggeration(Index step) const {
  const double eased = static_cast<double>(step - n_early + 1) / static_cast<double>(n_easing + 1);
  return early * std::pow(late / early, std::clamp(eased, 0.0, 1.0));
}

void check_options(const Rows& rows, const NeighborMapOptions& options) {
  require(options.n_components >= 1 && options.n_components <= kernels::kMostMapAxes,
          "NeighborMap draws 1 to 3 components, got n_components=", options.n_components,
          "; for more, use NNDP to keep distances or LaplacianEigenmaps to keep neighbours.");
  require(options.n_neighbors.value_or(2) >= 2, "n_neighbors must be at least 2.");
  require(options.max_iter.value_or(1) >= 1, "max_iter must be at least 1.");
  require(options.separation >= 0.5 && options.separation <= 100,
          "separation must be from 0.5 to 100, got ", options.separation, ".");
  require(options.distance_weight >= 0 && options.distance_weight <= 100,
          "distance_weight must be from 0 to 100, got ", options.distance_weight, ".");
  require(options.label_weight >= 0 && options.label_weight <= 1,
          "label_weight must be from 0 to 1, got ", options.label_weight, ".");
  require(options.label_weight == 0 || static_cast<Index>(options.labels.size()) == rows.rows(),
          "label_weight needs a label for each of the ", rows.rows(), " rows, got ",
          options.labels.size(), ".");
  require(!options.metric.is_precomputed() || rows.rows() == rows.cols(),
          "Precomputed distances must be square, got ", rows.rows(), " rows and ", rows.cols(),
          " columns.");
  const Matrix& init = options.init;
  require(init.size() == 0 || (init.rows() <= rows.rows() && init.cols() == options.n_components),
          "init must have n_components=", options.n_components, " columns and at most the ",
          rows.rows(), " rows of X, got ", init.rows(), " rows and ", init.cols(), " columns.");
  require(!init.array().isInf().any(), "init holds infinity; use NaN for a row that it lacks.");
  if (!options.neighbors) return;
  require(options.neighbors->rows() == rows.rows() && options.neighbors->cols() == rows.rows(),
          "neighbors has shape (", options.neighbors->rows(), ", ", options.neighbors->cols(),
          "), but X has ", rows.rows(), " rows.");
}

MapPlan plan_map(Index n_distinct, const NeighborMapOptions& options) {
  require(n_distinct >= 2, "All rows are equal, so they have no neighbours to keep.");
  require(options.n_neighbors.value_or(1) < n_distinct,
          "n_neighbors=", options.n_neighbors.value_or(1), " needs at least ",
          options.n_neighbors.value_or(1) + 1, " distinct rows, got ", n_distinct,
          "; lower n_neighbors.");
  MapPlan plan;
  const Index usual = std::min(n_distinct - 1, std::clamp<Index>(n_distinct / 2, 4, 30));
  plan.n_neighbors = options.n_neighbors.value_or(usual);
  // Only the layout's coarse shape counts, which five times as many rows and steps do not improve.
  plan.layout_rows = 4096;
  plan.layout_steps = 150;
  plan.n_measured = 1000;  // For an error of about 0.007.

  Schedule& schedule = plan.schedule;
  // Half as many lose a tenth of the neighbours that are kept, and more gain little.
  schedule.n_steps = options.max_iter.value_or(400);
  schedule.n_early = schedule.n_steps / 8;
  schedule.n_easing = schedule.n_steps / 10;
  schedule.late = options.separation;
  schedule.early = std::max(12.0, options.separation);
  schedule.distance_weight = options.distance_weight;
  // The repulsion is then right to a few percent, and maps are as good as with exact sums.
  schedule.opening = 0.6;
  return plan;
}

PlanSummary summary(const MapPlan& plan, const NeighborMapOptions& options,
                    const NeighborIndex* index) {
  PlanSummary out{{"objective", std::string("divergence")},
                  {"layout", std::string(options.init.size() > 0 ? "init" : "nndp")},
                  {"neighbors", plan.n_neighbors},
                  {"search", std::string(index ? index->method_name() : "given")}};
  if (index) out.emplace_back("exact", index->is_exact());
  if (index && !index->is_exact()) out.emplace_back("search_recall", index->recall());
  out.emplace_back("solver", std::string("gradient descent"));
  return out;
}

// Classes that overlap part only once a few percent are left between them, which is then at 0.5.
double class_share(double label_weight) { return 1 - std::pow(1 - label_weight, 6); }

double affinity_power(Metric metric) {
  return metric.definition().form == MetricForm::angle ? 1 : 2;
}

}  // namespace lowdim::neighbor_map
