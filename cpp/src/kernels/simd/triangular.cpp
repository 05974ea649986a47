#include "kernels/triangular.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

// Aligned as a double is, so that it can be read from anywhere in an array of them.
typedef double Quad __attribute__((vector_size(kQuad * sizeof(double)), aligned(8), may_alias));

/// A tile of an update, of so many rows by three vectors, stays in registers.
constexpr int kUpdateHeight = LOWDIM_VECTOR_BYTES == 64 ? 8 : 4;

/// The columns from `col` on, as far as `Vectors` vectors reach. `left` holds the rows of L^T, tile
/// by tile.
template <int Vectors>
void update_columns(const Update& u, const double* left, Size col) {
  constexpr Size lanes = kLanes<double>;
  const Size cols = u.size - col;
  Vec<double> right[kPanelSize][Vectors];
  for (Size k = 0; k < u.depth; ++k) {
    for (int v = 0; v < Vectors; ++v)
      right[k][v] = load_first(u.upper + k * u.size + col + v * lanes, cols - v * lanes);
  }
  const Size end = u.symmetric ? smaller(u.end, col + Vectors * lanes) : u.end;
  for (Size row = u.begin; row < end; row += kUpdateHeight) {
    double* corner = u.square + row * u.row_step + col;
    const Size height = end - row;
    Vec<double> sums[kUpdateHeight][Vectors];
#pragma GCC unroll 8
    for (int i = 0; i < kUpdateHeight; ++i) {
#pragma GCC unroll 3
      for (int v = 0; v < Vectors; ++v) {
        sums[i][v] = Vec<double>{};
        if (i < height) __builtin_prefetch(corner + i * u.row_step + (v + 1) * lanes - 1, 1);
      }
    }
    for (Size k = 0; k < u.depth; ++k, left += kUpdateHeight) {
#pragma GCC unroll 8
      for (int i = 0; i < kUpdateHeight; ++i) {
#pragma GCC unroll 3
        for (int v = 0; v < Vectors; ++v) sums[i][v] += broadcast(left[i]) * right[k][v];
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < kUpdateHeight; ++i) {
#pragma GCC unroll 3
      for (int v = 0; v < Vectors; ++v) {
        if (i >= height) continue;
        double* to = corner + i * u.row_step + v * lanes;
        const Size count = v + 1 < Vectors ? lanes : cols - v * lanes;
        store_first(to, load_first(to, count) - sums[i][v], count);
      }
    }
  }
}

void update(const Update& u) {
  constexpr Size lanes = kLanes<double>;
  alignas(64) double left[kUpdateRows * kPanelSize];
  double* next = left;
  for (Size row = u.begin; row < u.end; row += kUpdateHeight) {
    for (Size k = 0; k < u.depth; ++k) {
      for (Size i = row; i < row + kUpdateHeight; i += lanes, next += lanes)
        store(next, load_first(u.lower + k * u.size + i, u.end - i));
    }
  }
  Size col = u.symmetric ? u.begin : 0;
  for (; col + 2 * lanes < u.size; col += 3 * lanes) update_columns<3>(u, left, col);
  if (col + lanes < u.size) return update_columns<2>(u, left, col);
  if (col < u.size) update_columns<1>(u, left, col);
}

void add_to_places(const PlacedSum& s) {
  constexpr Size lanes = kLanes<double>;
  constexpr Size height = 16;
  for (Size top = s.begin; top < s.end; top += height) {
    const Size bottom = smaller(top + height, s.end);
    // Places come in runs, and a vector takes as much of one as it can.
    for (Size j = s.symmetric ? top : 0, run = 1; j < s.count; j += run) {
      run = smaller(lanes, s.count - j);
      while (s.places[j + run - 1] != s.places[j] + run - 1) --run;
      for (Size i = top; i < (s.symmetric ? smaller(bottom, j + run) : bottom); ++i) {
        double* to = s.to + s.places[i] * s.to_step + s.places[j];
        store_first(to, load_first(to, run) + load_first(s.from + i * s.from_step + j, run), run);
      }
    }
  }
}

void multiply_quads(const SparseRows& matrix, const double* x, double* out) {
  const auto* from = reinterpret_cast<const Quad*>(x);
  const Size last = matrix.offsets[matrix.end] - 1;
  for (Size row = matrix.begin; row < matrix.end; ++row) {
    Quad sum = {};
    for (Size at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
      __builtin_prefetch(from + matrix.columns[smaller(at + 64, last)]);
      sum += matrix.values[at] * from[matrix.columns[at]];
    }
    reinterpret_cast<Quad*>(out)[row] = sum;
  }
}

/// The first `cols` columns, as far as `Vectors` vectors reach.
template <int Vectors>
void solve_columns(Strided<double> t, Size size, bool unit, double* b, Size row_step, Size cols) {
  constexpr Size lanes = kLanes<double>;
  if constexpr (Vectors > 1) {
    if (cols <= (Vectors - 1) * lanes)
      return solve_columns<Vectors - 1>(t, size, unit, b, row_step, cols);
  }
  Vec<double> solved[kPanelSize][Vectors];
  for (Size i = 0; i < size; ++i, b += row_step) {
    const double* row = t.data + i * t.row_step;
    Vec<double> sums[Vectors];
    for (int v = 0; v < Vectors; ++v) sums[v] = load_first(b + v * lanes, cols - v * lanes);
    for (Size k = 0; k < i; ++k) {
      const Vec<double> factor = broadcast(row[k * t.col_step]);
      for (int v = 0; v < Vectors; ++v) sums[v] -= factor * solved[k][v];
    }
    const double scale = unit ? 1 : row[i * t.col_step];
    for (int v = 0; v < Vectors; ++v)
      store_first(b + v * lanes, solved[i][v] = sums[v] * scale, cols - v * lanes);
  }
}

void solve_rows(Strided<double> t, Size size, bool unit, double* b, Size row_step, Size cols) {
  for (Size col = 0; col < cols; col += 6 * kLanes<double>)
    solve_columns<6>(t, size, unit, b + col, row_step, cols - col);
}

void solve_quads(Strided<double> t, Size size, bool unit, double* quads, Size step) {
  for (Size k = 0; k < size; ++k) {
    const double* column = t.data + k * t.col_step;
    Quad known = *reinterpret_cast<Quad*>(quads + k * step);
    if (!unit) known *= column[k * t.row_step];
    *reinterpret_cast<Quad*>(quads + k * step) = known;
    for (Size i = k + 1; i < size; ++i) {
      *reinterpret_cast<Quad*>(quads + i * step) -= known * column[i * t.row_step];
    }
  }
}

template <int Height>
inline void scatter_rows(const double* strip, Size cols, const Quad* own, const int* slots,
                         Quad* x) {
  Quad known[Height];
  for (int i = 0; i < Height; ++i) known[i] = own[i];
  for (Size j = 0; j < cols; ++j) {
    Quad sum = x[slots[j]];
    for (int i = 0; i < Height; ++i) sum -= known[i] * strip[i * cols + j];
    x[slots[j]] = sum;
  }
}

void scatter(const double* strip, Size rows, Size cols, const double* own, const int* slots,
             double* x) {
  const auto* from = reinterpret_cast<const Quad*>(own);
  auto* to = reinterpret_cast<Quad*>(x);
  Size i = 0;
  for (; i + 6 <= rows; i += 6) scatter_rows<6>(strip + i * cols, cols, from + i, slots, to);
  for (; i + 2 <= rows; i += 2) scatter_rows<2>(strip + i * cols, cols, from + i, slots, to);
  if (i < rows) scatter_rows<1>(strip + i * cols, cols, from + i, slots, to);
}

template <int Height>
inline void gather_rows(const double* strip, Size cols, Quad* own, const int* slots,
                        const Quad* x) {
  Quad sums[Height];
  for (int i = 0; i < Height; ++i) sums[i] = own[i];
  for (Size j = 0; j < cols; ++j) {
    const Quad known = x[slots[j]];
    for (int i = 0; i < Height; ++i) sums[i] -= known * strip[i * cols + j];
  }
  for (int i = 0; i < Height; ++i) own[i] = sums[i];
}

void gather(const double* strip, Size rows, Size cols, double* own, const int* slots,
            const double* x) {
  const auto* from = reinterpret_cast<const Quad*>(x);
  auto* to = reinterpret_cast<Quad*>(own);
  Size i = 0;
  for (; i + 6 <= rows; i += 6) gather_rows<6>(strip + i * cols, cols, to + i, slots, from);
  for (; i + 2 <= rows; i += 2) gather_rows<2>(strip + i * cols, cols, to + i, slots, from);
  if (i < rows) gather_rows<1>(strip + i * cols, cols, to + i, slots, from);
}

}  // namespace

template <>
const Triangular& compiled<Triangular, kLevel>() {
  static constexpr Triangular table{update,      add_to_places, multiply_quads, solve_rows,
                                    solve_quads, scatter,       gather};
  return table;
}

}  // namespace lowdim::kernels
