#pragma once

#include "lowdim/context.hpp"
#include "lowdim/rows.hpp"

namespace lowdim {

/// A finished map of items.
struct FixedItems {
  const Matrix& places;
  const Vector& weights;    ///< How much each counts when another is placed.
  double sammon_floor = 0;  ///< If positive, a pair counts 1 / max(distance, sammon_floor).
};

struct PlacementPlan {
  /// An item with fewer known distances than this is placed from `n_starts` starts, not from one.
  Index few_distances = 0;
  Index n_starts = 1;
};

/// Each new item, a row of `distances`, goes where its own stress against the fixed items is least.
/// Returns the places, and the root of their stress over the sum of the squared distances.
std::pair<Matrix, double> place_by_stress(const FixedItems& fixed, const Rows& distances,
                                          PlacementPlan plan, const Context& context);

/// The distances that a new item should have from the fixed ones. Those with a `low` of NaN are
/// unknown.
struct DistanceRanges {
  const RowVector& low;
  const RowVector& high;
  Index row;      ///< For messages.
  double extent;  ///< The largest coordinate of the fixed items.
};

/// Where the squares by which its distances miss their ranges have the least sum.
RowVector place_within(const FixedItems& fixed, const DistanceRanges& ranges, PlacementPlan plan,
                       const Context& context);

}  // namespace lowdim
