#pragma once

#include "clustering/walk_graph.hpp"

namespace lowdim::clustering {

/// Small groups of nodes, and the graph among them.
struct Leaves {
  Leaves() = default;
  Leaves(Labels groups, const WalkGraph& graph, const Context& context);
  /// `groups` are of the `finer` leaves.
  Leaves(const Labels& groups, const Leaves& finer, const Context& context);

  /// For each leaf, the label that its nodes have in `groups`.
  Labels within(const Labels& groups) const;

  Labels of_node;
  Adjacency weights;
  Vector volumes;
  Vector masses;
};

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
/// of fewer than `least` rows are joined to others within their island. The labels are those of the
/// leaves.
Tree grow_tree(const Leaves& leaves, const std::vector<Labels>& stages, const Labels& islands,
               Index least, const Context& context);

/// Joins the `clusters` until one is left. A little weight is added to each border, so that a small
/// island does not outlast the borders between large clusters.
Tree tree_above(const Leaves& clusters, const Context& context);

}  // namespace lowdim::clustering
