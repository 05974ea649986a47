#include "kernels/long_rows.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

using Inputs = RowSet<const double>;

/// Rows i to i + I - 1 of a, by rows j to j + J - 1 of b.
struct DotTile {
  Inputs a;
  Inputs b;
  Size length;
  RowSet<double> out;

  template <int I, int J>
  void run(Size i, Size j) const {
    const double* left = a.data + i * a.step;
    const double* right = b.data + j * b.step;
    Vec<double> sums[I][J] = {};
    Size at = 0;
    for (; at + kLanes<double> <= length; at += kLanes<double>) {
      for (int p = 0; p < I; ++p) {
        for (int q = 0; q < J; ++q) {
          sums[p][q] += load(left + p * a.step + at) * load(right + q * b.step + at);
        }
      }
    }
    for (int p = 0; p < I; ++p) {
      for (int q = 0; q < J; ++q) {
        out.data[(i + p) * out.step + j + q] = sum_lanes<double>(sums[p][q]);
      }
    }
    for (; at < length; ++at) {
      for (int p = 0; p < I; ++p) {
        for (int q = 0; q < J; ++q) {
          out.data[(i + p) * out.step + j + q] += left[p * a.step + at] * right[q * b.step + at];
        }
      }
    }
  }
};

/// Rows i to i + I - 1 of `rows`, into rows j to j + J - 1 of `out`.
struct CombinationTile {
  Inputs factors;
  Inputs rows;
  Size length;
  RowSet<double> out;

  template <int I, int J>
  void run(Size i, Size j) const {
    const double* from[I];
    double* to[J];
    Vec<double> scales[I][J];
    for (int p = 0; p < I; ++p) {
      from[p] = rows.data + (i + p) * rows.step;
      for (int q = 0; q < J; ++q) {
        to[q] = out.data + (j + q) * out.step;
        scales[p][q] = broadcast(factors.data[(j + q) * factors.step + i + p]);
      }
    }
    const Size whole = length - length % kLanes<double>;
    for (Size at = 0; at < whole; at += kLanes<double>) {
      Vec<double> values[I];
      for (int p = 0; p < I; ++p) values[p] = load(from[p] + at);
      for (int q = 0; q < J; ++q) {
        Vec<double> sum = load(to[q] + at);
        for (int p = 0; p < I; ++p) sum += scales[p][q] * values[p];
        store(to[q] + at, sum);
      }
    }
    for (Size at = whole; at < length; ++at) {
      for (int q = 0; q < J; ++q) {
        for (int p = 0; p < I; ++p) to[q][at] += scales[p][q][0] * from[p][at];
      }
    }
  }
};

template <int I, class Tile>
void tile_across(const Tile& tile, Size i, Size n_j) {
  Size j = 0;
  for (; j + 4 <= n_j; j += 4) tile.template run<I, 4>(i, j);
  for (; j < n_j; ++j) tile.template run<I, 1>(i, j);
}

template <class Tile>
void tile_all(const Tile& tile, Size n_i, Size n_j) {
  Size i = 0;
  for (; i + 3 <= n_i; i += 3) tile_across<3>(tile, i, n_j);
  for (; i < n_i; ++i) tile_across<1>(tile, i, n_j);
}

void row_dots(Inputs a, Inputs b, Size length, RowSet<double> out) {
  tile_all(DotTile{a, b, length, out}, a.count, b.count);
}

void add_combinations(Inputs factors, Inputs rows, Size length, RowSet<double> out) {
  tile_all(CombinationTile{factors, rows, length, out}, rows.count, out.count);
}

}  // namespace

template <>
const LongRows& compiled<LongRows, kLevel>() {
  static constexpr LongRows table{row_dots, add_combinations};
  return table;
}

}  // namespace lowdim::kernels
