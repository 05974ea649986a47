#pragma once

#include <cmath>

#include "lowdim/types.hpp"

// The constants of NeighborClustering. bench/cases_cluster_choice.py tries each on other values.

namespace lowdim::clustering {

/// A row's weights have a perplexity of this share of its neighbours.
constexpr double kPerplexityShare = 0.7;
/// Of n rows, each spreads its weight over this many times the root of n, and at most its list.
constexpr double kListFactor = 1.5;
/// An edge that is r times as long as its target's own list reaches counts r^-this times.
constexpr double kMutualPower = 3;

/// A border is narrower than chance makes it in one cloud if the root of its weight lies this far
/// below the root of what is expected. Under the root, chance is the same for any weight.
constexpr double kLeastDepth = 1.75;
/// In a plane a short border can follow chance gaps, so the density must fall by this much too.
constexpr double kLeastPlaneDepth = 2.5;
/// A narrow border is a gap if it has less than this share of the weight that is expected.
constexpr double kGapShare = 0.25;
/// A border's weight is only known to about one edge in each direction, so this is added to it.
constexpr double kAddedWeight = 0.3;

/// Each level has about so many times the clusters of the one before it.
constexpr double kLevelRatio = 1.3;
/// Up to here further runs of Leiden take no time, and they steady the pieces.
constexpr Index kFewNodes = 30'000;

/// Whether a border of the weight `found` is a gap. One border is held against one other, and not
/// against all along the way, so a little less depth will do.
inline bool is_gap(double found, double expected) {
  return found < kGapShare * expected &&
         std::sqrt(expected) - std::sqrt(found) > 0.75 * kLeastDepth;
}

}  // namespace lowdim::clustering
