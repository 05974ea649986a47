#pragma once

#include "base/adjacency.hpp"

namespace lowdim::neighbor_map {

/// Turns a row's distances, nearest first, into weights exp(-b d^power) that sum to 1, with b such
/// that their perplexity is `share` of their number.
void to_probabilities(Eigen::Ref<Vector> distances, double power, double share);

/// The same for every row of a graph.
void to_probabilities(Adjacency& graph, double power, double share, const Context& context);

/// A symmetric matrix that sums to 1, in the slices of `kernels::Attraction`. A slice holds rows of
/// about equal length, which weights of 0 make equal (Kreutzer et al. 2014).
struct Affinities {
  Index size = 0;
  RowIds rows;
  std::vector<Index> offsets;
  Eigen::VectorXi targets;
  Eigen::VectorXf weights;
  double entropy = 0;  ///< The sum of -p log p.

  Index n_slices() const { return static_cast<Index>(offsets.size()) - 1; }
};

/// The graph plus its transpose, over their sum.
Affinities joint_affinities(const Adjacency& graph, const Context& context);

}  // namespace lowdim::neighbor_map
