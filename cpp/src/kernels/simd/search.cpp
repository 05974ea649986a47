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

/// A sum is rounded the same way for any `Count`.
template <int Count>
inline void rough_squares(const float* a, const std::int32_t* chosen, ScaledRow b, Size size,
                          double* out) {
  constexpr Size lanes = kLanes<float>;
  Vec<float> sums[Count][3] = {};
  const auto add = [&](Size at, Size v, const auto& counted) {
    const Vec<float> other = b.scale * load(b.values + at) - b.shift;
#pragma GCC unroll 4
    for (int i = 0; i < Count; ++i) {
      const Vec<float> step = counted(load(a + chosen[i] * size + at) - other);
      sums[i][v] += step * step;
    }
  };
  const auto whole = [](Vec<float> step) { return step; };
  Size at = 0;
  for (; at + 3 * lanes <= size; at += 3 * lanes) {
#pragma GCC unroll 3
    for (Size v = 0; v < 3; ++v) add(at + v * lanes, v, whole);
  }
  for (; at + lanes <= size; at += lanes) add(at, 0, whole);
  // The last vector overlaps the one before it.
  if (at < size) {
    add(size - lanes, 1, [&](Vec<float> step) {
      return step - first_lanes(step, static_cast<float>(at + lanes - size));
    });
  }
#pragma GCC unroll 4
  for (int i = 0; i < Count; ++i) out[i] = sum_lanes<float>(sums[i][0] + sums[i][1] + sums[i][2]);
}

void rough_distances(const float* a, const std::int32_t* chosen, Size count, ScaledRow b, Size size,
                     double* out) {
  Size at = 0;
  for (; at + 3 <= count; at += 3) rough_squares<3>(a, chosen + at, b, size, out + at);
  if (count - at == 2) rough_squares<2>(a, chosen + at, b, size, out + at);
  if (count - at == 1) rough_squares<1>(a, chosen + at, b, size, out + at);
}

/// Counting has no branch, and so beats a sort of a short list.
void ranks_in_list(const double* keys, const std::int32_t* ids, Size count, std::int32_t* out) {
  constexpr Size lanes = kLanes<double>;
  double numbers[kMostRanked];
  for (Size at = 0; at < count; ++at) numbers[at] = static_cast<std::uint32_t>(ids[at]);
  for (Size first = 0; first < count; first += lanes) {
    const Vec<double> own = load_first(keys + first, count - first);
    const Vec<double> own_numbers = load_first(numbers + first, count - first);
    Vec<double> before = {};
    for (Size at = 0; at < count; ++at) {
      const Vec<double> tie = numbers[at] < own_numbers ? broadcast(1.0) : Vec<double>{};
      before += keys[at] < own ? broadcast(1.0) : keys[at] == own ? tie : Vec<double>{};
    }
    for (Size lane = 0; lane < lanes; ++lane)
      out[first + lane] = static_cast<std::int32_t>(before[lane]);
  }
}

}  // namespace

template <>
const Search& compiled<Search, kLevel>() {
  static constexpr Search table{wanted_columns,
                                dot_product,
                                squared_distance<float>,
                                squared_distance<double>,
                                float_distances,
                                rough_distances,
                                ranks_in_list};
  return table;
}

}  // namespace lowdim::kernels
