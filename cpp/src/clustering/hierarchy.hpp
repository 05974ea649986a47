#pragma once

#include "clustering/walk_graph.hpp"

namespace lowdim::clustering {

/// Groups that are joined two at a time. The pair with the most weight between them for their
/// volumes goes first (Bonald et al. 2018). The leaves are the first branches, and each join makes
/// the next one.
struct Tree {
  struct Join {
    RowId a;
    RowId b;
    double weight;  ///< Between the two.
  };

  /// The nodes' groups after the first `n_joins` of `order`, which lists joins by number.
  Labels after(const RowIds& order, Index n_joins) const;

  Labels leaves;
  std::vector<Join> joins;
  std::vector<double> volumes;  ///< Of each branch.
  /// So many of the first joins take in a leaf without rows, and so many a group that is too small.
  Index n_empty = 0;
  Index n_small = 0;
};

/// Joins the `leaves` to each of the `stages` in turn, and no further. Before anything else, groups
/// of fewer than `least` rows are joined to others within their island.
Tree grow_tree(const Labels& leaves, const std::vector<Labels>& stages, const WalkGraph& graph,
               Index least, const Context& context);

/// Joins the `clusters` until one is left. A little weight is added to each border, so that a small
/// island does not outlast the borders between large clusters.
Tree tree_above(const Labels& clusters, const WalkGraph& graph, const Context& context);

}  // namespace lowdim::clustering
