#include "kernels/fronts.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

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

}  // namespace

template <>
const FrontSteps& compiled<FrontSteps, kLevel>() {
  static constexpr FrontSteps table{update, add_to_places, solve_rows};
  return table;
}

}  // namespace lowdim::kernels
