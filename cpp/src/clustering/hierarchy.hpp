#pragma once

#include "clustering/weights.hpp"

namespace lowdim::clustering {

/// Joins each group of fewer than `least` nodes to the one that it touches most for its size.
Labels without_small_groups(const Labels& groups, const Adjacency& graph, Index least,
                            const Context& context);

/// An order in which the finest groups are joined, two at a time, until one is left. The pair that
/// has the most weight between them for their volumes goes first (Bonald et al. 2018).
class Hierarchy {
 public:
  /// Each of the `stages` joins groups of the one before it, and is reached on the way. Before
  /// anything else, groups of fewer than `least` nodes are joined to others within the last stage.
  Hierarchy(const std::vector<Labels>& stages, const Adjacency& graph, const Vector& volumes,
            Index least, const Context& context);

  /// The nodes' groups when there are `count`, which is at most that of the first stage.
  Labels cut(Index count) const;

  /// The most groups among which none is too small, and the fewest that are all connected.
  Index most() const { return most_; }
  Index fewest() const { return fewest_; }

 private:
  Labels leaves_;
  std::vector<std::pair<RowId, RowId>> joins_;
  Index most_ = 0;
  Index fewest_ = 0;
};

}  // namespace lowdim::clustering
