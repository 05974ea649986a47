#pragma once

#include <cstddef>

namespace lowdim::kernels {

/// `count` rows that start `step` values apart.
template <class Scalar>
struct RowSet {
  Scalar* data;
  std::ptrdiff_t count;
  std::ptrdiff_t step;
};

/// Products of a few long rows, for which a general product would spend its time on packing.
struct LongRows {
  /// out = a b^T, where the rows of a and b have `length` values.
  void (*dots)(RowSet<const double> a, RowSet<const double> b, std::ptrdiff_t length,
               RowSet<double> out);
  /// out += factors rows, where `rows` and `out` have `length` values a row.
  void (*add_combinations)(RowSet<const double> factors, RowSet<const double> rows,
                           std::ptrdiff_t length, RowSet<double> out);
};

}  // namespace lowdim::kernels
