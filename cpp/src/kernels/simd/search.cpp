#include "kernels/search.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

Size wanted_columns(const TileRow& row, std::int32_t* columns) {
  constexpr Size lanes = kLanes<float>;
  const Vec<float> half_norm = broadcast(row.half_norm);
  const Vec<float> limit = broadcast(row.limit);
  Size count = 0;
  Size at = 0;
  while (at + lanes <= row.size) {
    // 64 columns to a word, since most words are empty and each costs a branch.
    const Size first = at;
    std::uint64_t bits = 0;
    for (; at + lanes <= smaller(row.size, first + 64); at += lanes) {
      const Vec<float> bound = half_norm + load(row.half_norms + at) - load(row.dots + at);
      bits |= std::uint64_t{at_most_bits(bound, larger(limit, load(row.limits + at)))}
              << (at - first);
    }
    for (; bits != 0; bits &= bits - 1) {
      columns[count++] = static_cast<std::int32_t>(first + __builtin_ctzll(bits));
    }
  }
  for (; at < row.size; ++at) {
    const float bound = row.half_norm + row.half_norms[at] - row.dots[at];
    if (bound <= larger(row.limit, row.limits[at]))
      columns[count++] = static_cast<std::int32_t>(at);
  }
  return count;
}

float dot_product(const float* a, const float* b, Size size) {
  constexpr Size lanes = kLanes<float>;
  Vec<float> even = {};
  Vec<float> odd = {};
  Size at = 0;
  for (; at + 2 * lanes <= size; at += 2 * lanes) {
    even += load(a + at) * load(b + at);
    odd += load(a + at + lanes) * load(b + at + lanes);
  }
  float sum = sum_lanes<float>(even + odd);
  for (; at < size; ++at) sum += a[at] * b[at];
  return sum;
}

/// Of each of `Count` rows `a` with one row `b`. A sum is rounded the same way for any `Count`.
template <int Count, class Scalar, class Difference>
inline void sums_of_squares(const Scalar* const* a, const Scalar* b, Size size,
                            const Difference& difference, double* out) {
  constexpr Size lanes = kLanes<double>;
  Vec<double> sums[Count][4] = {};
  const auto add = [&](Size at, Size v) {
    const Vec<double> other = load_doubles(b + at);
#pragma GCC unroll 4
    for (int i = 0; i < Count; ++i) {
      const Vec<double> step = difference(load_doubles(a[i] + at), other);
      sums[i][v] += step * step;
    }
  };
  Size at = 0;
  for (; at + 4 * lanes <= size; at += 4 * lanes) {
#pragma GCC unroll 4
    for (Size v = 0; v < 4; ++v) add(at + v * lanes, v);
  }
  for (; at + lanes <= size; at += lanes) add(at, 0);
#pragma GCC unroll 4
  for (int i = 0; i < Count; ++i) {
    // The rest as a vector too: a compiler may fuse a scalar loop for one precision alone.
    Vec<double> step = {};
    for (Size lane = 0; lane < lanes; ++lane) {
      if (at + lane < size) step[lane] = difference(double{a[i][at + lane]}, double{b[at + lane]});
    }
    sums[i][1] += step * step;
    out[i] = sum_lanes<double>((sums[i][0] + sums[i][1]) + (sums[i][2] + sums[i][3]));
  }
}

template <class Scalar, class Difference>
double sum_squares(const Scalar* a, const Scalar* b, Size size, const Difference& difference) {
  double sum = 0;
  sums_of_squares<1>(&a, b, size, difference, &sum);
  return sum;
}

void float_distances(const float* const* a, Size count, const float* b, Size size, double* out) {
  const auto difference = [](auto x, auto y) { return x - y; };
  Size at = 0;
  for (; at + 3 <= count; at += 3) sums_of_squares<3>(a + at, b, size, difference, out + at);
  if (count - at == 2) sums_of_squares<2>(a + at, b, size, difference, out + at);
  if (count - at == 1) sums_of_squares<1>(a + at, b, size, difference, out + at);
}

template <class Scalar>
double squared_distance(const Scalar* a, const Scalar* b, Size size, RowScales s) {
  // With a ratio of 1, copies are at 0 exactly.
  const double ratio = s.b / s.a;
  const double shift = s.shift / s.a;
  // The squares of rows that a factor near 1 brings into range are in range already.
  if (s.a > 0x1p-100 && s.a < 0x1p100 && ratio == 1 && shift == 0) {
    return s.a * s.a * sum_squares(a, b, size, [](auto x, auto y) { return x - y; });
  }
  if (ratio == 1 && shift == 0) {
    return sum_squares(a, b, size, [&](auto x, auto y) { return s.a * x - s.a * y; });
  }
  return s.a * s.a * sum_squares(a, b, size, [&](auto x, auto y) { return x - ratio * y - shift; });
}

float rough_distance(const float* a, const float* b, Size size, RowScales s) {
  constexpr Size lanes = kLanes<float>;
  const auto ratio = static_cast<float>(s.b / s.a);
  const auto shift = static_cast<float>(s.shift / s.a);
  Vec<float> sums[4] = {};
  const auto add = [&](Size at, Vec<float>& sum) {
    const Vec<float> step = load(a + at) - shift - ratio * load(b + at);
    sum += step * step;
  };
  Size at = 0;
  for (; at + 4 * lanes <= size; at += 4 * lanes) {
#pragma GCC unroll 4
    for (Size v = 0; v < 4; ++v) add(at + v * lanes, sums[v]);
  }
  for (; at + lanes <= size; at += lanes) add(at, sums[0]);
  float sum = sum_lanes<float>((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; at < size; ++at) sum += (a[at] - shift - ratio * b[at]) * (a[at] - shift - ratio * b[at]);
  return static_cast<float>(s.a * s.a * sum);
}

}  // namespace

template <>
const Search& compiled<Search, kLevel>() {
  static constexpr Search table{wanted_columns,           dot_product,     squared_distance<float>,
                                squared_distance<double>, float_distances, rough_distance};
  return table;
}

}  // namespace lowdim::kernels
