#pragma once

#include "base/weighted_rows.hpp"
#include "lowdim/context.hpp"

namespace lowdim {

/// (row - centre) rotation has mean zero and uncorrelated columns of falling variance.
struct Orientation {
  RowVector centre;
  Matrix rotation;
};

/// For the selected rows of a map. Each axis points the way in which `keys` rise, which are a
/// property of the rows `keyed` that does not depend on the map.
Orientation orient(const Matrix& map, const WeightedRows& selection, const WeightedRows& keyed,
                   const Vector& keys, const Context& context);

}  // namespace lowdim
