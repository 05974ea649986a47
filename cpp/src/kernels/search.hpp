#pragma once

#include <cstddef>
#include <cstdint>

namespace lowdim::kernels {

/// One row of a tile of dot products. Half the squared distance to column j is
/// half_norm + half_norms[j] - dots[j]; the pair is wanted if that is at most `limit` or limits[j].
struct TileRow {
  const float* dots;
  const float* half_norms;
  const float* limits;
  float half_norm;
  float limit;
  std::ptrdiff_t size;
};

/// Two rows differ by `a` times the first, less `b` times the second, less `shift`.
struct RowScales {
  double a;
  double b;
  double shift;
};

constexpr std::ptrdiff_t kLeastRoughWidth = 16;

constexpr std::ptrdiff_t kMostRanked = 96;

/// A row that reads as `scale` times its values, less `shift`.
struct ScaledRow {
  const float* values;
  float scale;
  float shift;
};

/// The inner loops of the neighbour search.
struct Search {
  /// Writes the wanted columns and returns their number.
  std::ptrdiff_t (*wanted_columns)(const TileRow& row, std::int32_t* columns);
  float (*dot)(const float* a, const float* b, std::ptrdiff_t size);
  /// The sum of the squared differences in double precision; both are rounded alike.
  double (*float_distance)(const float* a, const float* b, std::ptrdiff_t size, RowScales scales);
  double (*double_distance)(const double* a, const double* b, std::ptrdiff_t size,
                            RowScales scales);
  /// The same, unscaled, for `count` rows `a`, which share the cost of reading `b`.
  void (*float_distances)(const float* const* a, std::ptrdiff_t count, const float* b,
                          std::ptrdiff_t size, double* out);
  /// In single precision, for the `count` rows `chosen` of the row-major `a`. They have at least
  /// `kLeastRoughWidth` values.
  void (*rough_distances)(const float* a, const std::int32_t* chosen, std::ptrdiff_t count,
                          ScaledRow b, std::ptrdiff_t size, double* out);
  /// For each of at most `kMostRanked` keys, how many come before it by key and then by unsigned
  /// id. `out` has room for that many.
  void (*ranks)(const double* keys, const std::int32_t* ids, std::ptrdiff_t count,
                std::int32_t* out);
};

}  // namespace lowdim::kernels
