#pragma once

#include "clustering/hierarchy.hpp"
#include "lowdim/clustering.hpp"

namespace lowdim::clustering {

/// The clusters of a neighbour graph, with the tree from which they were chosen.
struct Groups {
  Gaps gaps;  ///< Of the distinct rows.
  /// The rows of the smallest group, and the neighbours over which a row spreads its weight.
  Index least = 0;
  Index n_neighbors = 0;
  WalkGraph graph;
  Index n_pieces = 0;
  Leaves leaves;
  Tree tree;
  RowIds within;  ///< The joins of the tree that lie within clusters.
  Labels found;
};

/// `rows` are those of `neighbors`, or none. If all are outliers, there are no groups.
Groups find_groups(const Rows& rows, const NeighborGraph& neighbors,
                   const ClusteringOptions& options, const Context& context);

/// Whether there is more than one cluster. Many rows are judged by a sample.
bool has_groups(const Rows& rows, const NeighborGraph& neighbors, std::uint64_t seed,
                const Context& context);

}  // namespace lowdim::clustering
