#pragma once

#include "base/adjacency.hpp"
#include "lowdim/distance.hpp"

namespace lowdim {

/// The power of a distance that an affinity falls with: 1 if it is a square already.
double affinity_power(Metric metric);

/// Turns a row's distances, nearest first, into weights exp(-b d^power) that sum to 1, with b such
/// that their perplexity is `share` of their number.
void to_probabilities(Eigen::Ref<Vector> distances, double power, double share);

/// The same for every row of a graph.
void to_probabilities(Adjacency& graph, double power, double share, const Context& context);

}  // namespace lowdim
