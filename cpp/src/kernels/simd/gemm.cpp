#include "kernels/gemm.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

// A tile of C, kTileRows by two vectors, stays in registers; a panel of B, kDepth by two vectors,
// in the first cache level; and a block of A, kBlockRows by kDepth, in the second.
constexpr int kTileRows = LOWDIM_VECTOR_BYTES == 16 ? 4 : LOWDIM_VECTOR_BYTES == 32 ? 6 : 8;
constexpr Size kDepth = 256;
constexpr Size kBlockRows = 264;

/// Multiplies `Height` rows of A by a panel of `Vectors` vectors, of which `p.cols` lanes count.
template <class Scalar, int Height, int Vectors>
inline void multiply_tile(const Product<Scalar>& p, Size first_row) {
  constexpr Size lanes = kLanes<Scalar>;
  Vec<Scalar> sums[Height][Vectors] = {};
  const Scalar* a = p.a.data + first_row * p.a.row_step;
  const Scalar* b = p.b.data;
  for (Size k = 0; k < p.depth; ++k) {
#pragma GCC unroll 8
    for (int i = 0; i < Height; ++i) {
      const Vec<Scalar> factor = broadcast(a[k * p.a.col_step + i * p.a.row_step]);
#pragma GCC unroll 2
      for (int v = 0; v < Vectors; ++v) sums[i][v] += factor * load(b + (k * Vectors + v) * lanes);
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < Height; ++i) {
    Scalar* c = p.c + (first_row + i) * p.c_row_step;
#pragma GCC unroll 2
    for (int v = 0; v < Vectors; ++v) {
      const Size at = v * lanes;
      if (at + lanes <= p.cols) {
        store(c + at, p.accumulate ? sums[i][v] + load(c + at) : sums[i][v]);
      } else {
        Scalar edge[lanes];
        store(edge, sums[i][v]);
        for (Size j = at; j < p.cols; ++j) c[j] = p.accumulate ? edge[j - at] + c[j] : edge[j - at];
      }
    }
  }
}

/// A product that is at most one panel wide and deep.
template <class Scalar, int Vectors>
void multiply_panel(Product<Scalar> p) {
  constexpr Size width = Vectors * kLanes<Scalar>;
  alignas(64) Scalar panel[kDepth * width];
  if (p.b.col_step == 1 && p.cols == width) {
    for (Size k = 0; k < p.depth; ++k) {
      __builtin_memcpy(panel + k * width, p.b.data + k * p.b.row_step, width * sizeof(Scalar));
    }
  } else {
    if (p.cols < width) __builtin_memset(panel, 0, p.depth * width * sizeof(Scalar));
    for (Size j = 0; j < p.cols; ++j) {
      const Scalar* column = p.b.data + j * p.b.col_step;
      for (Size k = 0; k < p.depth; ++k) panel[k * width + j] = column[k * p.b.row_step];
    }
  }
  p.b.data = panel;
  Size row = 0;
  for (; row + kTileRows <= p.rows; row += kTileRows) {
    multiply_tile<Scalar, kTileRows, Vectors>(p, row);
  }
  for (; row + 2 <= p.rows; row += 2) multiply_tile<Scalar, 2, Vectors>(p, row);
  if (row < p.rows) multiply_tile<Scalar, 1, Vectors>(p, row);
}

template <class Scalar>
void multiply(const Product<Scalar>& p) {
  constexpr Size width = 2 * kLanes<Scalar>;
  for (Size row = 0; row < p.rows; row += kBlockRows) {
    // One pass at depth 0 too, which writes zeros.
    for (Size k = 0; k == 0 || k < p.depth; k += kDepth) {
      for (Size col = 0; col < p.cols; col += width) {
        Product<Scalar> part = p;
        part.rows = smaller(kBlockRows, p.rows - row);
        part.cols = smaller(width, p.cols - col);
        part.depth = smaller(kDepth, p.depth - k);
        part.a.data += row * p.a.row_step + k * p.a.col_step;
        part.b.data += k * p.b.row_step + col * p.b.col_step;
        part.c += row * p.c_row_step + col;
        part.accumulate = p.accumulate || k > 0;
        if (part.cols > kLanes<Scalar>) {
          multiply_panel<Scalar, 2>(part);
        } else {
          multiply_panel<Scalar, 1>(part);
        }
      }
    }
  }
}

}  // namespace

template <>
const Gemm& compiled<Gemm, kLevel>() {
  static constexpr Gemm table{multiply<float>, multiply<double>};
  return table;
}

}  // namespace lowdim::kernels
