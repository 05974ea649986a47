#pragma once

#include <cstddef>
#include <cstdint>

namespace lowdim::kernels {

/// A cell's points come in panels of this many.
constexpr std::ptrdiff_t kCellPanel = 16;
/// Candidate lists are padded to a multiple of this.
constexpr std::ptrdiff_t kListStep = 8;
/// The floats of scratch that a scan needs for each point of the cell, padding included.
constexpr std::ptrdiff_t kScanScratch = 5;

/// Points and queries are rounded to whole steps, of which they are at most this many long. Their
/// products then fit in 16 bits, and sums that overflow on the way come out right in the end.
constexpr float kLongestSteps = 176;
/// A query's coordinates are raised by this many steps, to between 1 and 127.
constexpr int kQueryOffset = 64;

/// The points of one cell, less its centroid.
struct CellPoints {
  /// Each holds the first four coordinates of each of its points, then the next four, and so on.
  const std::int8_t* panels;
  /// Half of each point's squared length, and any penalty; infinite for padding.
  const float* half_norms;
  const float* units;            ///< The length of each point's steps.
  const std::uint32_t* offsets;  ///< What `kQueryOffset` adds to each point's products.
  const std::int32_t* ids;
  std::ptrdiff_t n_panels;
};

/// The difference of two rows, in whole steps.
struct RoundedRow {
  const std::uint8_t* steps;
  float unit;
  float half_norm;
};

/// For each query, the best candidates so far. An entry has the bits of a float key above those of
/// a point's number. Read as doubles, the entries then rise by key and by number, so a list does
/// not depend on the order of the offers.
struct CandidateLists {
  double* entries;
  float* worst;  ///< The last key of each list, or the largest float.
  std::ptrdiff_t size;
  std::ptrdiff_t step;  ///< From one list to the next.
};

/// Queries that are offered to a cell's points in return.
struct Answers {
  CandidateLists lists;  ///< Of the points. Without entries, nothing is offered.
  const float* closed;   ///< Infinite for a point that takes no offers, and otherwise 0.
  const std::int32_t* query_ids;
};

struct CellScan {
  CellPoints cell;
  std::ptrdiff_t width;
  RoundedRow origin;           ///< Less the cell's centroid.
  const RoundedRow* queries;   ///< Less the origin.
  const std::int32_t* chosen;  ///< The queries that scan this cell.
  /// For each of those, half its squared distance to the centroid, less that to the origin.
  const float* excess;
  std::ptrdiff_t n_chosen;
  CandidateLists lists;
  Answers answers;
  float* scratch;
};

struct Cells {
  /// `a` less `b`. `steps` takes `width` bytes, rounded up to a multiple of `kCellPanel`.
  RoundedRow (*rounded)(const float* a, const float* b, std::ptrdiff_t width, std::uint8_t* steps);
  /// Offers every point to each chosen query, with half their squared distance as the key. A key is
  /// right to about 0.5% of the query's to the centroid, whatever the other queries are.
  void (*scan)(const CellScan&);
  /// The same keys, to the bit, where `has_byte_dots()`.
  void (*scan_by_dots)(const CellScan&);
};

}  // namespace lowdim::kernels
