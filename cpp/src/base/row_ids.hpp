#pragma once

#include <numeric>

#include "lowdim/types.hpp"

namespace lowdim {

/// 0, 1, ..., count - 1.
inline RowIds all_rows(Index count) {
  RowIds ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

inline Index count_of(const RowIds& ids) { return static_cast<Index>(ids.size()); }

/// `values[at]` for each of `positions`.
inline RowIds picked(const RowIds& values, RowIds positions) {
  for (RowId& at : positions) at = values[at];
  return positions;
}

}  // namespace lowdim
