#pragma once

#include "clustering/weights.hpp"

namespace lowdim::clustering {

/// How much narrower a graph is somewhere than one cloud can be. A depth is the root of the weight
/// that a cloud would have there, less the root of the weight that the graph has. It is 1 at the
/// most that chance makes it.
struct Neck {
  double depth = 0;
  /// The same without tails: small ends that are less dense than the neck before them.
  double depth_without_tails = 0;
  /// The depth where the graph is so narrow as to have a gap.
  double gap_depth = 0;
};

/// The nodes are taken in their order along the graph's longest direction, which is the Fiedler
/// vector. The weight that runs from the first nodes to the rest is its width there. In a cloud
/// whose density has one peak, the width is a concave function of the volume before it (Bobkov
/// 1996), so it is held against its least concave majorant.
///
/// `leaves` are small groups of the nodes, `radii` the lengths of their lists, and `dimension` that
/// of the rows around each.
Neck find_neck(const Adjacency& graph, const Labels& leaves, const Vector& radii, double dimension,
               const Context& context);

}  // namespace lowdim::clustering
