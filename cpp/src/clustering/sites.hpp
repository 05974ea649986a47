#pragma once

#include "knn_graph/gaps.hpp"
#include "lowdim/neighbor_graph.hpp"

namespace lowdim::clustering {

/// The points that are clustered in place of the rows. Mostly they are the distinct rows.
struct Sites {
  RowIds of_row;  ///< -1 for an outlier.
  Vector masses;  ///< The rows that each stands for, which may be none.
  /// Each site's neighbours, nearest first. Null while they are those of the neighbour graph.
  std::optional<Adjacency> lists;
  RowIds islands;  ///< As in `Gaps`.
  std::vector<char> is_outlier;
};

/// A column of ratings, counts or yes and no has steps between its values, which are no gaps. So
/// each such value is spread as far as the next values, and the rows are searched again. The copies
/// of a row become sites too, and so count towards the density. Nothing, if no step is wide enough
/// to keep neighbours apart.
std::optional<Sites> spread_over_steps(const Rows& rows, const NeighborGraph& graph,
                                       const Gaps& gaps, Index least, const Context& context);

/// Many tight groups may be repeated measurements of single things.
struct Repeats {
  Sites sites;  ///< One for each group.
  /// Whether the groups are so tight that they are copies, even if they form no clusters.
  bool are_copies;
};

std::optional<Repeats> merge_repeats(const Rows& rows, const NeighborGraph& graph, const Gaps& gaps,
                                     Index least, const Context& context);

}  // namespace lowdim::clustering
