#include "mds/plan.hpp"

#include <algorithm>

#include "base/require.hpp"

namespace lowdim::mds {
namespace {

/// The passes over all pairs of more rows would take over ten seconds.
constexpr Index kExactPcoaRows = 20'000;
constexpr Index kPcoaLandmarks = 4000;
/// The landmarks' axes are a little askew. Among this many more lie those of all rows.
constexpr Index kSpareAxes = 24;
/// 256 MB, which hold the pairs of 8,000 rows.
constexpr Index kCachedDistances = Index{1} << 25;

/// Up to here there are hardly more pairs than there would be levels.
constexpr Index kExactSearchItems = 128;
/// Sorting the pairs of more would take longer than a start.
constexpr Index kExactStressItems = 1024;

}  // namespace

PcoaPlan plan_pcoa(Index n_items, const PcoaOptions& options) {
  require(
      options.n_components >= 1 && options.max_iter >= 1 && options.n_landmarks.value_or(0) >= 0,
      "n_components and max_iter must be at least 1, and n_landmarks not negative.");
  const bool needs_all =
      options.metric.is_precomputed() || options.correction != PcoaCorrection::none;
  const Index asked =
      options.n_landmarks.value_or(needs_all || n_items <= kExactPcoaRows ? 0 : kPcoaLandmarks);
  PcoaPlan plan;
  plan.n_landmarks = asked == 0 ? n_items : std::min(asked, n_items);
  const Index count = plan.n_landmarks;
  require(count == n_items || !needs_all, "Precomputed distances and corrections use every item; ",
          "leave n_landmarks at its default.");
  require(count == n_items || count > options.n_components, "n_landmarks=", count,
          " must exceed n_components=", options.n_components, ".");
  plan.n_axes = options.n_components + (count < n_items ? kSpareAxes : 0);
  // Each far row may take up an axis, so they get half of the spare ones.
  plan.n_farthest = count < n_items ? std::min(kSpareAxes / 2, count / 10) : 0;
  plan.cached_values = options.metric.is_precomputed() ? 0 : kCachedDistances;
  // A wider block takes fewer passes, which pays where each pass measures the distances anew.
  const bool remeasures = !options.metric.is_precomputed() && count * count / 2 > kCachedDistances;
  plan.width = (plan.n_axes + (remeasures ? 28 : 8) + 3) / 4 * 4;
  // The iteration holds ten blocks.
  plan.dense = count <= 12 * plan.width;
  return plan;
}

PlanSummary summary(const PcoaPlan& plan, Index n_items, const PcoaOptions& options) {
  return {{"objective", std::string("strain")},
          {"distances", std::string(options.metric.name())},
          {"exact", plan.n_landmarks == n_items},
          {"landmarks", plan.n_landmarks < n_items ? plan.n_landmarks : 0},
          {"solver", std::string(plan.dense ? "dense" : "lanczos")}};
}

NonMetricPlan plan_nonmetric(Index n_items, const NonMetricOptions& options) {
  require(options.n_components >= 1 && options.max_iter >= 1 && options.n_init.value_or(1) >= 1 &&
              options.tol >= 0,
          "n_components, max_iter and n_init must be at least 1, and tol not negative.");
  require(n_items <= kNonMetricMaxItems, "Non-metric MDS ranks all pairs, so it takes at most ",
          kNonMetricMaxItems, " items, got ", n_items,
          "; fit a sample and transform the rest, or use PCoA.");
  NonMetricPlan plan;
  // A few dozen items have many minima, of which one start in twenty may find the best. Thousands
  // have few that differ by more than a stray item.
  plan.n_starts = options.n_init.value_or(std::clamp<Index>(8192 / (n_items + 1), 4, 128));
  // The pairs of fewer make too few tiles to share.
  plan.side_by_side = n_items <= 1500;
  plan.exact_search = n_items <= kExactSearchItems;
  plan.exact_stress = n_items <= kExactStressItems;
  plan.n_landmarks = 300;
  return plan;
}

PlanSummary summary(const NonMetricPlan& plan, Index n_levels) {
  return {{"objective", std::string("stress-1")}, {"ties", std::string("weak")},
          {"exact", plan.exact_search},           {"levels", n_levels},
          {"solver", std::string("lbfgs")},       {"starts", plan.n_starts}};
}

}  // namespace lowdim::mds
