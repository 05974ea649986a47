#pragma once

#include <cstddef>
#include <cstdint>

namespace lowdim::kernels {

/// A cell's points come in panels of this many, and candidate lists are padded to a multiple of it.
constexpr std::ptrdiff_t kCellPanel = 16;

/// The points of one cell, less its centroid.
struct CellPoints {
  const float* centroid;
  const float* panels;  ///< Each stored coordinate by coordinate.
  /// Half of each point's squared length, and any penalty; infinite for padding.
  const float* half_norms;
  const std::int32_t* ids;
  std::ptrdiff_t n_panels;
};

/// For each query, the best candidates so far by rising key. A list starts at a multiple of `step`,
/// has `size` entries and their padding, and the key before it is minus infinity.
struct CandidateLists {
  float* keys;
  std::int32_t* ids;
  std::ptrdiff_t size;
  std::ptrdiff_t step;
};

struct CellScan {
  CellPoints cell;
  const float* queries;  ///< Row-major.
  std::ptrdiff_t width;
  const std::int32_t* chosen;  ///< The queries that scan this cell.
  std::ptrdiff_t n_chosen;
  CandidateLists lists;
  float* scratch;  ///< For `kCellPanel * width` values.
};

struct Cells {
  /// Offers every point to each chosen query, with half their squared distance as the key. A key is
  /// rounded the same way whatever the other queries are.
  void (*scan)(const CellScan&);
};

}  // namespace lowdim::kernels
