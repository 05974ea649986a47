#pragma once

#include "lowdim/context.hpp"

namespace lowdim {

/// Points split again and again near the median of their widest coordinate.
struct Partition {
  struct Cell {
    RowId begin = 0;  ///< The cell holds order[begin] to order[end - 1], by rising index in a leaf.
    RowId end = 0;
    RowId lower = 0;  ///< The children are cells `lower` and `lower + 1`; 0 in a leaf.
    RowId axis = 0;
    double split = 0;  ///< Coordinates are at most this in the lower child, at least in the upper.
  };

  RowIds order;
  std::vector<Cell> cells;  ///< The root first, and children after their parent.

  /// The leaves, by rising `begin`.
  std::vector<Cell> leaves() const;
};

Partition partition(const Matrix& points, Index leaf_size, const Context& context);

}  // namespace lowdim
