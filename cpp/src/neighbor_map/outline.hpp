#pragma once

#include "lowdim/context.hpp"

namespace lowdim::neighbor_map {

/// A convex outline of a map, as its reach in many directions. It finds room for what does not
/// belong among the map's rows.
class Outline {
 public:
  Outline(const Matrix& places, const Context& context);

  /// The greatest extent of the map.
  double width() const { return width_; }

  /// The nearest point to `place` that is `clearance` beyond the outline.
  RowVector exit_from(const RowVector& place, double clearance) const;

  /// Widens the outline around more places.
  void enclose(const Matrix& places, const Context& context);

 private:
  Matrix directions_;  ///< The second half are the opposites of the first.
  Vector reaches_;
  double width_ = 0;
};

}  // namespace lowdim::neighbor_map
