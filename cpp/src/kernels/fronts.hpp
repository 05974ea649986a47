#pragma once

#include <cstddef>

#include "kernels/gemm.hpp"

namespace lowdim::kernels {

/// The most pivots that are eliminated together.
constexpr std::ptrdiff_t kPanelSize = 48;
/// The most rows in one `Update`.
constexpr std::ptrdiff_t kUpdateRows = 96;

/// G -= L^T U on the rows [begin, end) of the square G. L and U have `depth` rows of `size` values.
struct Update {
  const double* lower;
  const double* upper;
  std::ptrdiff_t depth;
  std::ptrdiff_t size;
  double* square;
  std::ptrdiff_t row_step;
  std::ptrdiff_t begin;
  std::ptrdiff_t end;
  /// If so, entries more than `kPanelSize` left of the diagonal are not touched, and nearer ones
  /// may be.
  bool symmetric;
};

/// to(places[i], places[j]) += from(i, j), for i in [begin, end) and j below `count`; if
/// `symmetric`, for j >= i and at most a vector further left. The places rise.
struct PlacedSum {
  const double* from;
  std::ptrdiff_t from_step;
  const int* places;
  std::ptrdiff_t count;
  double* to;
  std::ptrdiff_t to_step;
  std::ptrdiff_t begin;
  std::ptrdiff_t end;
  bool symmetric;
};

/// The dense steps of a sparse factorisation.
struct FrontSteps {
  void (*update)(const Update&);
  void (*add_to_places)(const PlacedSum&);
  /// B = T^-1 B, for the lower triangle T of `size` <= `kPanelSize` rows and a row-major B of
  /// `cols` columns. T's diagonal is taken as 1 if `unit`; otherwise its reciprocals are stored.
  void (*solve_rows)(Strided<double> triangle, std::ptrdiff_t size, bool unit, double* b,
                     std::ptrdiff_t row_step, std::ptrdiff_t cols);
};

}  // namespace lowdim::kernels
