#pragma once

#include <cmath>

#include "lowdim/types.hpp"

// The constants of NeighborClustering. The case `clusters-choice` in bench/ tries other values.

namespace lowdim::clustering {

/// A row's weights have a perplexity of this share of its neighbours.
constexpr double kPerplexityShare = 0.7;
/// Each of n rows spreads its weight over this many times the root of n, if its list is so long.
constexpr double kListFactor = 1.5;
/// An edge that is r times as long as its target's own list reaches counts r^-this times, so that
/// sparse rows do not tie dense groups together.
constexpr double kMutualPower = 3;

/// A border is narrower than chance makes it in one cloud if the root of its weight lies this far
/// below the root of what is expected. Under the root, chance is the same for any weight. About one
/// cloud in a hundred exceeds it.
constexpr double kLeastDepth = 1.6;
/// The same in a plane, where a border is so short that it can follow chance gaps.
constexpr double kLeastPlaneDepth = 2.2;
/// Where there are several clusters anyway, this share of such a depth is enough.
constexpr double kFurtherDepth = 0.8;
/// A narrow border is a gap if it has less than this share of the weight that is expected.
constexpr double kGapShare = 0.25;

/// A branch with more than this share of the rows may be the one cloud that they form.
constexpr double kBulkShare = 0.8;
/// Below this dimension, rows lie in a plane or along a line.
constexpr double kPlaneDimension = 2.5;
/// From this dimension on, a leaf is only a few edges across.
constexpr double kManyDimensions = 5;
/// Each level has about so many times the clusters of the one before it.
constexpr double kLevelRatio = 1.3;
/// Up to here further runs of Leiden take no time, and they steady the pieces.
constexpr Index kFewNodes = 30'000;

/// Along a line, chance alone leaves much thinner borders.
inline double gap_share(double dimension) {
  return dimension < 1.2 ? kGapShare * kGapShare : kGapShare;
}

/// Whether a border of the weight `found` is a gap.
inline bool is_gap(double found, double expected, double dimension) {
  return found < gap_share(dimension) * expected &&
         std::sqrt(expected) - std::sqrt(found) > kFurtherDepth * kLeastDepth;
}

}  // namespace lowdim::clustering
