#pragma once

#include <cstddef>
#include <cstdint>

// A metric is one or two sums over the columns, to which a column of two zeros adds nothing, and a
// function of these sums, its *key*. The key rises with the distance, and with the first sum.

namespace lowdim::kernels {

struct MetricSums {
  double first = 0;
  double second = 0;
};

/// The rows `b` of a tile come in panels of this many, each stored column by column.
constexpr std::ptrdiff_t kMetricPanel = 8;

struct MetricTile {
  const double* a;  ///< Row-major.
  std::ptrdiff_t a_count;
  const double* b;
  std::ptrdiff_t b_panels;
  std::ptrdiff_t width;
  double* keys;  ///< `a_count` rows of `b_panels * kMetricPanel`.
};

/// The stored values of one column, and their rows.
struct Postings {
  const std::int32_t* rows;
  const double* values;
  std::ptrdiff_t count;
};

/// The two sums of many pairs.
struct SumLists {
  double* first;
  double* second;
};

struct MetricKernels {
  void (*tile)(const MetricTile&);
  /// The key of two dense rows.
  double (*floats)(const float* a, const float* b, std::ptrdiff_t width);
  double (*doubles)(const double* a, const double* b, std::ptrdiff_t width);
  /// The sums over `count` columns, taken in order, as `tile` takes them.
  MetricSums (*sums)(const double* a, const double* b, std::ptrdiff_t count);
  /// Adds, for each row, how much its sums with a query differ from those of two rows that do not
  /// share this column, in which the query has `value`.
  void (*share)(double value, const Postings&, SumLists);
  /// The keys of `count` pairs of rows of `width` columns, whose sums are those listed plus `base`.
  void (*keys)(SumLists, MetricSums base, std::ptrdiff_t count, std::ptrdiff_t width, double* keys);
};

/// The table that the file of the metric `Name` defines.
template <class Name>
struct KernelsOf : MetricKernels {};

}  // namespace lowdim::kernels
