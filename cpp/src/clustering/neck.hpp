#pragma once

#include "clustering/weights.hpp"

namespace lowdim::clustering {

/// A connected part of the graph that is clustered.
struct Part {
  Adjacency weights;
  Adjacency among_leaves;
  Labels leaves;     ///< Of each node.
  Vector radii;      ///< The lengths of the nodes' lists.
  double dimension;  ///< Of the rows around each.
};

/// How much narrower a graph is somewhere than one cloud can be. A depth is the root of the weight
/// that a cloud would have there, less the root of the weight that the graph has. It is 1 at the
/// most that chance makes it.
struct Neck {
  double depth = 0;
  /// The depth where the graph is so narrow as to have a gap.
  double gap_depth = 0;
};

/// The nodes are taken in their order along the graph's longest direction, which is the Fiedler
/// vector. The weight that runs from the first nodes to the rest is its width there. In a cloud
/// whose density has one peak, the width is a concave function of the volume before it (Bobkov
/// 1996), so it is held against its least concave majorant.
///
/// A tail is a small end that is less dense than the neck before it. It may be left out.
Neck find_neck(const Part& part, bool without_tails, const Context& context);

}  // namespace lowdim::clustering
