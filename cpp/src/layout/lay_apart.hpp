#pragma once

#include "lowdim/types.hpp"

namespace lowdim {

enum class Packing {
  /// As many parts to a line as there are lines. The first, which sets the gaps, stays in place.
  grid,
  /// Lines of about equal length that make a square, from the origin on.
  square,
};

/// Moves the maps of a graph's parts into lines along their first two axes, with gaps between them.
template <class Scalar>
void lay_apart(std::vector<RowMajor<Scalar>>& parts, Packing packing);

}  // namespace lowdim
