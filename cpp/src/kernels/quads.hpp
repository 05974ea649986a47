#pragma once

#include <cstddef>

#include "kernels/gemm.hpp"

namespace lowdim::kernels {

/// The number of right-hand sides that go through a sparse factor together. A "quad" holds one
/// entry of each.
constexpr std::ptrdiff_t kQuad = 4;

/// Some of the compressed rows of a sparse matrix.
struct SparseRows {
  const std::ptrdiff_t* offsets;
  const int* columns;
  const double* values;
  std::ptrdiff_t begin;
  std::ptrdiff_t end;
};

/// The steps of direct and iterative sparse solves. Quads are aligned as a double is.
struct QuadSteps {
  /// Those rows of matrix * x, on quads.
  void (*multiply)(const SparseRows& matrix, const double* x, double* out);
  /// quads = T^-1 quads, for the lower triangle T and `size` quads that lie `step` doubles apart.
  /// T's diagonal is taken as 1 if `unit`; otherwise its reciprocals are stored.
  void (*solve)(Strided<double> triangle, std::ptrdiff_t size, bool unit, double* quads,
                std::ptrdiff_t step);
  /// x[slots[j]] -= sum over i of strip(i, j) * own[i], on quads; `strip` is row-major.
  void (*scatter)(const double* strip, std::ptrdiff_t rows, std::ptrdiff_t cols, const double* own,
                  const int* slots, double* x);
  /// own[i] -= sum over j of strip(i, j) * x[slots[j]].
  void (*gather)(const double* strip, std::ptrdiff_t rows, std::ptrdiff_t cols, double* own,
                 const int* slots, const double* x);
};

}  // namespace lowdim::kernels
