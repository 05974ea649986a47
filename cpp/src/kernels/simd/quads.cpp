#include "kernels/quads.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

typedef double Quad __attribute__((vector_size(kQuad * sizeof(double))));

/// A quad anywhere in an array of doubles. It is a struct because GCC drops the alignment of a
/// typedef wherever it deduces a type, and then takes the address for a multiple of 32.
struct __attribute__((packed, aligned(sizeof(double)), may_alias)) StoredQuad {
  Quad quad;
};

void multiply_quads(const SparseRows& matrix, const double* x, double* out) {
  const auto* from = reinterpret_cast<const StoredQuad*>(x);
  const Size last = matrix.offsets[matrix.end] - 1;
  for (Size row = matrix.begin; row < matrix.end; ++row) {
    Quad sum = {};
    for (Size at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
      __builtin_prefetch(from + matrix.columns[smaller(at + 64, last)]);
      sum += matrix.values[at] * from[matrix.columns[at]].quad;
    }
    reinterpret_cast<StoredQuad*>(out)[row].quad = sum;
  }
}

void solve_quads(Strided<double> t, Size size, bool unit, double* quads, Size step) {
  for (Size k = 0; k < size; ++k) {
    const double* column = t.data + k * t.col_step;
    StoredQuad& own = *reinterpret_cast<StoredQuad*>(quads + k * step);
    Quad known = own.quad;
    if (!unit) known *= column[k * t.row_step];
    own.quad = known;
    for (Size i = k + 1; i < size; ++i) {
      reinterpret_cast<StoredQuad*>(quads + i * step)->quad -= known * column[i * t.row_step];
    }
  }
}

template <int Height>
inline void scatter_rows(const double* strip, Size cols, const StoredQuad* own, const int* slots,
                         StoredQuad* x) {
  Quad known[Height];
  for (int i = 0; i < Height; ++i) known[i] = own[i].quad;
  for (Size j = 0; j < cols; ++j) {
    Quad sum = x[slots[j]].quad;
    for (int i = 0; i < Height; ++i) sum -= known[i] * strip[i * cols + j];
    x[slots[j]].quad = sum;
  }
}

void scatter(const double* strip, Size rows, Size cols, const double* own, const int* slots,
             double* x) {
  const auto* from = reinterpret_cast<const StoredQuad*>(own);
  auto* to = reinterpret_cast<StoredQuad*>(x);
  Size i = 0;
  for (; i + 6 <= rows; i += 6) scatter_rows<6>(strip + i * cols, cols, from + i, slots, to);
  for (; i + 2 <= rows; i += 2) scatter_rows<2>(strip + i * cols, cols, from + i, slots, to);
  if (i < rows) scatter_rows<1>(strip + i * cols, cols, from + i, slots, to);
}

template <int Height>
inline void gather_rows(const double* strip, Size cols, StoredQuad* own, const int* slots,
                        const StoredQuad* x) {
  Quad sums[Height];
  for (int i = 0; i < Height; ++i) sums[i] = own[i].quad;
  for (Size j = 0; j < cols; ++j) {
    const Quad known = x[slots[j]].quad;
    for (int i = 0; i < Height; ++i) sums[i] -= known * strip[i * cols + j];
  }
  for (int i = 0; i < Height; ++i) own[i].quad = sums[i];
}

void gather(const double* strip, Size rows, Size cols, double* own, const int* slots,
            const double* x) {
  const auto* from = reinterpret_cast<const StoredQuad*>(x);
  auto* to = reinterpret_cast<StoredQuad*>(own);
  Size i = 0;
  for (; i + 6 <= rows; i += 6) gather_rows<6>(strip + i * cols, cols, to + i, slots, from);
  for (; i + 2 <= rows; i += 2) gather_rows<2>(strip + i * cols, cols, to + i, slots, from);
  if (i < rows) gather_rows<1>(strip + i * cols, cols, to + i, slots, from);
}

}  // namespace

template <>
const QuadSteps& compiled<QuadSteps, kLevel>() {
  static constexpr QuadSteps table{multiply_quads, solve_quads, scatter, gather};
  return table;
}

}  // namespace lowdim::kernels
