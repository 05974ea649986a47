#pragma once

#include <memory>

#include "lowdim/context.hpp"
#include "lowdim/rows.hpp"

namespace lowdim {

/// One row for each query, nearest first. Ties go to the lower index.
struct Neighbors {
  Matrix distances;
  RowMajor<RowId> indices;
};

enum class NeighborSearch {
  automatic,  ///< The tree up to 8 columns, tiles beyond.
  tree,       ///< A k-d tree.
  tiles,      ///< Matrix products on tiles, skipping what a lower bound rules out.
};

/// Exact Euclidean neighbours among `points`, which must be finite and outlive the index.
/// Any number of threads may search one index at once.
class NeighborIndex {
 public:
  NeighborIndex(const Rows& points, const Context& context,
                NeighborSearch search = NeighborSearch::automatic);

  /// The nearest points to each query.
  Neighbors search(const Rows& queries, Index n_neighbors, const Context& context) const;

  /// The nearest other points to each point. A copy of a point counts as another point.
  Neighbors search_self(Index n_neighbors, const Context& context) const;

  const Rows& points() const { return points_; }

  class Method;

 private:
  Rows points_;
  std::shared_ptr<const Method> method_;
};

/// The maximum-likelihood dimension of Levina and Bickel (2004), with the inverses averaged over
/// the rows. Copies and near copies count once.
double intrinsic_dimension(const Rows& points, Index n_neighbors, const Context& context);

}  // namespace lowdim
