#pragma once

#include <algorithm>

#include "lowdim/types.hpp"

namespace lowdim {

/// The value that has `share` of the others below it. There must be one.
inline double quantile_of(Vector values, double share) {
  const auto rank =
      std::min(static_cast<Index>(share * static_cast<double>(values.size())), values.size() - 1);
  std::nth_element(values.begin(), values.begin() + rank, values.end());
  return values[rank];
}

}  // namespace lowdim
