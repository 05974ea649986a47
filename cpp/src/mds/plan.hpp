#pragma once

#include "lowdim/ordination.hpp"
#include "mds/placement.hpp"

// Every automatic choice of PCoA and non-metric MDS.

namespace lowdim::mds {

/// With few distances a mirrored place may be a minimum too, and several starts cost little.
constexpr PlacementPlan kNewItems{256, 6};

struct PcoaPlan {
  Index n_landmarks = 0;
  /// Of those, how many are the farthest rows and not random ones.
  Index n_farthest = 0;
  /// The axes that are solved for.
  Index n_axes = 0;
  /// Whether the whole matrix is decomposed, and not multiplied by blocks of `width` vectors.
  bool dense = false;
  Index width = 0;
  /// How many distances are kept from pass to pass.
  Index cached_values = 0;
};

PcoaPlan plan_pcoa(Index n_items, const PcoaOptions& options);
PlanSummary summary(const PcoaPlan& plan, Index n_items, const PcoaOptions& options);

struct NonMetricPlan {
  Index n_starts = 1;
  bool side_by_side = false;
  /// Whether the descent, and the stress that is reported, tell each pair's rank from the next.
  bool exact_search = true;
  bool exact_stress = true;
  /// Of the classical start.
  Index n_landmarks = 0;
};

NonMetricPlan plan_nonmetric(Index n_items, const NonMetricOptions& options);
PlanSummary summary(const NonMetricPlan& plan, Index n_levels);

}  // namespace lowdim::mds
