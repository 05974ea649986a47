#pragma once

#include "base/adjacency.hpp"
#include "lowdim/neighbors.hpp"
#include "spectral/points.hpp"

namespace lowdim::spectral {

/// Rows to find neighbours for. `own`, unless empty, names the point that each one is.
struct Queries {
  Points points;
  RowIds own;

  Queries select(const RowIds& ids) const {
    return {points.select(ids), own.empty() ? RowIds() : picked(own, ids)};
  }
};

/// Neighbour lists that rounding does not change: distances that agree to seven digits count as
/// tied, and ties go to the lower index. A point is not its own neighbour. Lists are as long as
/// asked for, or as the points allow.
class Finder {
 public:
  Finder(Points points, const Context& context);

  const Points& points() const { return points_; }

  /// Every point as a query.
  Queries everyone() const;

  Adjacency nearest(const Queries& queries, Index count, const Context& context) const;

 private:
  Neighbors search(const Queries& queries, Index count, const Context& context) const;

  Points points_;
  NeighborIndex index_;
};

}  // namespace lowdim::spectral
