#pragma once

#include <cstddef>

namespace lowdim::kernels {

/// The vectors of a `SquaresTile` come in groups of this many.
constexpr std::ptrdiff_t kSquaresGroup = 4;
/// Each reaches this far beyond the last item.
constexpr std::ptrdiff_t kSquaresPadding = 8;
/// The most columns of a tile.
constexpr std::ptrdiff_t kSquaresColumns = 384;

/// The distances d from `rows` items, beginning with `top`, to `cols` items beginning with `left`.
/// Each stands for s = (scale d + shift)^2 + square_shift in a symmetric matrix S.
struct SquaresTile {
  std::ptrdiff_t top;
  std::ptrdiff_t rows;
  std::ptrdiff_t left;
  std::ptrdiff_t cols;
  std::ptrdiff_t row_step;
  double scale;
  double shift;
  double square_shift;
  /// `n_vectors` rows of `step` values each.
  const double* vectors;
  double* products;
  std::ptrdiff_t n_vectors;
  std::ptrdiff_t step;
};

/// Adds to the products of S with the vectors what the tile's entries above the diagonal, and their
/// mirror images, give. Each distance is read once.
struct Squares {
  void (*floats)(const SquaresTile&, const float* distances);
  void (*doubles)(const SquaresTile&, const double* distances);
};

}  // namespace lowdim::kernels
