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

}  // namespace lowdim
