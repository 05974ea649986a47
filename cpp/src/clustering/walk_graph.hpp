#pragma once

#include "clustering/sites.hpp"
#include "clustering/weights.hpp"

namespace lowdim::clustering {

/// The graph that is clustered. Its nodes are the sites that are no outliers, in an order in which
/// neighbours are close in memory.
struct WalkGraph {
  RowIds nodes;       ///< Of each row; -1 for an outlier.
  Adjacency weights;  ///< Each node's affinities, plus the others' to it.
  Vector volumes;     ///< Each node's sum of weights, with that on its own copies.
  Vector masses;      ///< Each node's number of rows.
  /// The parts that gaps separate. Edges between them have next to no weight, and only tell which
  /// are nearest.
  Labels islands;
  /// How far the lists around each node reach. All 1 if the graph came without distances.
  Vector radii;
  /// Of the rows around each. Without distances it is taken to be that of a plane, in which most is
  /// left to chance.
  double dimension = 2;
};

/// Each site spreads its weight as if it had `n_neighbors`.
WalkGraph walk_graph(const Sites& sites, const NeighborGraph& neighbors, Index n_neighbors,
                     Index least, const Context& context);

}  // namespace lowdim::clustering
