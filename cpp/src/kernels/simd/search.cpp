#include "kernels/search.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

/// Bit j tells whether a[j] <= b[j].
inline unsigned at_most_bits(Vec<float> a, Vec<float> b) {
#if LOWDIM_VECTOR_BYTES == 64 && defined(__AVX512F__)
  return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
#elif LOWDIM_VECTOR_BYTES == 32 && defined(__AVX__)
  return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LE_OQ));
#elif LOWDIM_VECTOR_BYTES == 16 && defined(__SSE2__)
  return _mm_movemask_ps(_mm_cmple_ps(a, b));
#else
  unsigned bits = 0;
  for (Size lane = 0; lane < kLanes<float>; ++lane) bits |= unsigned{a[lane] <= b[lane]} << lane;
  return bits;
#endif
}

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

template <class Scalar>
double squared_distance(const Scalar* a, const Scalar* b, Size size, double factor) {
  constexpr Size lanes = kLanes<double>;
  Vec<double> sums[4] = {};
  Size at = 0;
  for (; at + 4 * lanes <= size; at += 4 * lanes) {
#pragma GCC unroll 4
    for (Size v = 0; v < 4; ++v) {
      const Vec<double> step =
          factor * load_doubles(a + at + v * lanes) - factor * load_doubles(b + at + v * lanes);
      sums[v] += step * step;
    }
  }
  for (; at + lanes <= size; at += lanes) {
    const Vec<double> step = factor * load_doubles(a + at) - factor * load_doubles(b + at);
    sums[0] += step * step;
  }
  // The rest as a vector too: a compiler may fuse a scalar loop for one precision alone.
  Vec<double> step = {};
  for (Size lane = 0; lane < lanes; ++lane) {
    if (at + lane < size) step[lane] = factor * a[at + lane] - factor * b[at + lane];
  }
  sums[1] += step * step;
  return sum_lanes<double>((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

}  // namespace

template <>
const Search& compiled<Search, kLevel>() {
  static constexpr Search table{wanted_columns, dot_product, squared_distance<float>,
                                squared_distance<double>};
  return table;
}

}  // namespace lowdim::kernels
