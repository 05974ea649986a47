#include "kernels/squares.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

/// So many rows' sums for a group of vectors fit the registers.
constexpr int kSquaresRows = LOWDIM_VECTOR_BYTES == 64 ? 4 : 2;

struct alignas(64) SquaresBand {
  double values[kSquaresRows][kSquaresColumns];
};

/// Rows `first` and on of the tile, with zeros where it has no entry above the diagonal.
template <class Scalar>
inline void read_band(const SquaresTile& t, const Scalar* distances, Size first,
                      SquaresBand& band) {
  for (Size i = 0; i < kSquaresRows; ++i) {
    double* __restrict row = band.values[i];
    const Size diagonal = t.top + first + i - t.left;
    const Size start = first + i < t.rows ? smaller(t.cols, larger<Size>(0, diagonal + 1)) : t.cols;
    for (Size j = 0; j < start; ++j) row[j] = 0;
    for (Size j = start; j < t.cols; ++j) {
      const double distance = t.scale * distances[(first + i) * t.row_step + j] + t.shift;
      row[j] = distance * distance + t.square_shift;
    }
    for (Size j = t.cols; j % kLanes<double> != 0; ++j) row[j] = 0;
  }
}

/// `ahead` is a row of the next band, which arrives from memory meanwhile.
template <class Scalar>
inline void multiply_band(const SquaresTile& t, const SquaresBand& band, Size first, Size group,
                          const Scalar* const (&ahead)[2]) {
  const double* vectors = t.vectors + group * t.step;
  double* products = t.products + group * t.step;
  Vec<double> sums[kSquaresRows][kSquaresGroup] = {};
  double own[kSquaresGroup][kSquaresRows];
  for (Size v = 0; v < kSquaresGroup; ++v) {
    for (Size i = 0; i < kSquaresRows; ++i) own[v][i] = vectors[v * t.step + t.top + first + i];
  }
  for (Size j = 0; j < t.cols; j += kLanes<double>) {
    __builtin_prefetch(ahead[0] + j);
    __builtin_prefetch(ahead[1] + j);
    Vec<double> squares[kSquaresRows];
#pragma GCC unroll 4
    for (Size i = 0; i < kSquaresRows; ++i) squares[i] = load(band.values[i] + j);
#pragma GCC unroll 4
    for (Size v = 0; v < kSquaresGroup; ++v) {
      const Vec<double> other = load(vectors + v * t.step + t.left + j);
      Vec<double> mirrored = load(products + v * t.step + t.left + j);
#pragma GCC unroll 4
      for (Size i = 0; i < kSquaresRows; ++i) {
        sums[i][v] += squares[i] * other;
        mirrored += squares[i] * own[v][i];
      }
      store(products + v * t.step + t.left + j, mirrored);
    }
  }
#pragma GCC unroll 4
  for (Size v = 0; v < kSquaresGroup; ++v) {
#pragma GCC unroll 4
    for (Size i = 0; i < kSquaresRows; ++i) {
      products[v * t.step + t.top + first + i] += sum_lanes<double>(sums[i][v]);
    }
  }
}

template <class Scalar>
void multiply_squares(const SquaresTile& tile, const Scalar* distances) {
  const SquaresTile t = tile;  // A copy, which no store can be thought to change.
  SquaresBand band;
  for (Size first = 0; first < t.rows; first += kSquaresRows) {
    read_band(t, distances, first, band);
    for (Size group = 0; group < t.n_vectors; group += kSquaresGroup) {
      const Size next = first + kSquaresRows + group / 2 % kSquaresRows;
      const Scalar* const ahead[2] = {distances + smaller(next, t.rows - 1) * t.row_step,
                                      distances + smaller(next + 1, t.rows - 1) * t.row_step};
      multiply_band(t, band, first, group, ahead);
    }
  }
}

}  // namespace

template <>
const Squares& compiled<Squares, kLevel>() {
  static constexpr Squares table{multiply_squares<float>, multiply_squares<double>};
  return table;
}

}  // namespace lowdim::kernels
