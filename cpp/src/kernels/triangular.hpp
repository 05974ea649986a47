#pragma once

#include <cstddef>

#include "kernels/gemm.hpp"

namespace lowdim::kernels {

/// The number of right-hand sides that go through a sparse factor together. A "quad" holds one
/// entry of each.
constexpr std::ptrdiff_t kQuad = 4;

/// The dense steps of a sparse factorisation and of its solves.
struct Triangular {
  /// B = T^-1 B, for the lower triangle T of `size` rows and a row-major B of `cols` columns.
  /// T's diagonal is taken as 1 if `unit`; otherwise its reciprocals are stored.
  void (*solve_rows)(Strided<double> triangle, std::ptrdiff_t size, bool unit, double* b,
                     std::ptrdiff_t row_step, std::ptrdiff_t cols);
  /// The same for `size` quads that lie `step` doubles apart.
  void (*solve_quads)(Strided<double> triangle, std::ptrdiff_t size, bool unit, double* quads,
                      std::ptrdiff_t step);
  /// x[slots[j]] -= sum over i of strip(i, j) * own[i], on quads; `strip` is row-major.
  void (*scatter)(const double* strip, std::ptrdiff_t rows, std::ptrdiff_t cols, const double* own,
                  const int* slots, double* x);
  /// own[i] -= sum over j of strip(i, j) * x[slots[j]].
  void (*gather)(const double* strip, std::ptrdiff_t rows, std::ptrdiff_t cols, double* own,
                 const int* slots, const double* x);
};

}  // namespace lowdim::kernels
