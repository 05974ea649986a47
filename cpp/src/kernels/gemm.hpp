#pragma once

#include <cstddef>

namespace lowdim::kernels {

/// A matrix whose element (i, j) is data[i * row_step + j * col_step].
template <class Scalar>
struct Strided {
  const Scalar* data;
  std::ptrdiff_t row_step;
  std::ptrdiff_t col_step;
};

/// C = A B, or C += A B, with A of rows x depth, B of depth x cols, and C row-major.
template <class Scalar>
struct Product {
  std::ptrdiff_t rows;
  std::ptrdiff_t cols;
  std::ptrdiff_t depth;
  Strided<Scalar> a;
  Strided<Scalar> b;
  Scalar* c;
  std::ptrdiff_t c_row_step;
  bool accumulate;
};

/// Matrix products on one thread. A row of C is rounded the same way whatever the other rows are.
struct Gemm {
  void (*floats)(const Product<float>&);
  void (*doubles)(const Product<double>&);
};

}  // namespace lowdim::kernels
