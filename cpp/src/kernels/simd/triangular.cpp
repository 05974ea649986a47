#include "kernels/triangular.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

// Aligned as a double is, so that it can be read from anywhere in an array of them.
typedef double Quad __attribute__((vector_size(kQuad * sizeof(double)), aligned(8), may_alias));

template <int Vectors>
inline void solve_columns(Strided<double> t, Size size, bool unit, double* b, Size row_step) {
  constexpr Size lanes = kLanes<double>;
  for (Size i = 0; i < size; ++i) {
    const double* row = t.data + i * t.row_step;
    Vec<double> sums[Vectors];
    for (int v = 0; v < Vectors; ++v) sums[v] = load(b + i * row_step + v * lanes);
    for (Size k = 0; k < i; ++k) {
      const Vec<double> factor = broadcast(row[k * t.col_step]);
      for (int v = 0; v < Vectors; ++v) sums[v] -= factor * load(b + k * row_step + v * lanes);
    }
    const double scale = unit ? 1 : row[i * t.col_step];
    for (int v = 0; v < Vectors; ++v) store(b + i * row_step + v * lanes, sums[v] * scale);
  }
}

void solve_rows(Strided<double> t, Size size, bool unit, double* b, Size row_step, Size cols) {
  constexpr Size lanes = kLanes<double>;
  Size col = 0;
  for (; col + 4 * lanes <= cols; col += 4 * lanes) {
    solve_columns<4>(t, size, unit, b + col, row_step);
  }
  for (; col + lanes <= cols; col += lanes) solve_columns<1>(t, size, unit, b + col, row_step);
  for (Size k = 0; k < size; ++k) {
    for (Size j = col; j < cols; ++j) {
      if (!unit) b[k * row_step + j] *= t.data[k * (t.row_step + t.col_step)];
      const double known = b[k * row_step + j];
      for (Size i = k + 1; i < size; ++i) {
        b[i * row_step + j] -= t.data[i * t.row_step + k * t.col_step] * known;
      }
    }
  }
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
  static constexpr Triangular table{solve_rows, solve_quads, scatter, gather};
  return table;
}

}  // namespace lowdim::kernels
