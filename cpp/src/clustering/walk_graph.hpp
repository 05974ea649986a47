#pragma once

#include "clustering/weights.hpp"
#include "lowdim/neighbor_graph.hpp"

namespace lowdim::clustering {

/// The graph that is clustered. Its nodes are the distinct rows that are no outliers, in an order
/// in which neighbours are close in memory.
struct WalkGraph {
  RowIds nodes;        ///< Of each row; -1 for an outlier.
  Adjacency weights;   ///< Each node's affinities, plus the others' to it.
  Vector volumes;      ///< Each node's sum of weights.
  double n_edges = 0;  ///< Of a node, as edges of equal weight, on average.
  /// Smoothed, and as a logarithm. All 0 if the graph came without distances.
  Vector density;
  /// Around each node, as Levina and Bickel (2004) estimate it. Empty without distances.
  Vector inverse_dimensions;
  Vector radii;  ///< Of all the distinct rows, in their own order.
};

/// Remote edges are dropped, and the rows of connected groups of fewer than `least` are outliers.
WalkGraph walk_graph(const NeighborGraph& neighbors, Index least, const Context& context);

}  // namespace lowdim::clustering
