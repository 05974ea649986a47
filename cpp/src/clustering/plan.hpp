#pragma once

#include "knn_graph/affinities.hpp"

// The constants of NeighborClustering, apart from those of the test of a border.

namespace lowdim::clustering {

/// A row's weights have a perplexity of this share of its neighbours.
constexpr double kPerplexityShare = 0.7;
/// The resolution of modularity at the finest level. That of the pieces is 1.
constexpr double kFinestResolution = 4;
/// Each level has about so many times the clusters of the one before it.
constexpr double kLevelRatio = 1.3;
constexpr Index kUsualLeastSize = 5;

/// Up to here further runs of Leiden take no time, and they steady the pieces.
constexpr Index kFewNodes = 30'000;

/// Whether an edge is so much longer than its target's own list reaches that it says nothing.
inline bool is_remote(double length, double radius, Metric metric) {
  constexpr double kRatio = 4;
  return length / (affinity_power(metric) == 2 ? kRatio : kRatio * kRatio) > radius;
}

}  // namespace lowdim::clustering
