#include "kernels/short_gram.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

using Shorts = Vec<std::int16_t>;
using Wholes = Vec<std::int32_t>;
typedef std::int32_t FourWholes __attribute__((vector_size(16)));
typedef float FourFloats __attribute__((vector_size(16)));

/// Each lane gets the sum of two products.
inline Wholes add_products(Wholes sums, Shorts a, Shorts b) {
#if LOWDIM_VECTOR_BYTES == 64 && defined(__AVX512BW__)
  return sums + Wholes(_mm512_madd_epi16(__m512i(a), __m512i(b)));
#elif LOWDIM_VECTOR_BYTES == 32 && defined(__AVX2__)
  return sums + Wholes(_mm256_madd_epi16(__m256i(a), __m256i(b)));
#elif LOWDIM_VECTOR_BYTES == 16 && defined(__SSE2__)
  return sums + Wholes(_mm_madd_epi16(__m128i(a), __m128i(b)));
#elif LOWDIM_VECTOR_BYTES == 16 && defined(__aarch64__)
  return vmlal_high_s16(vmlal_s16(sums, vget_low_s16(a), vget_low_s16(b)), a, b);
#else
  const auto low = [](Shorts pairs) { return Wholes(Vec<std::uint32_t>(pairs) << 16) >> 16; };
  return sums + low(a) * low(b) + (Wholes(a) >> 16) * (Wholes(b) >> 16);
#endif
}

/// The sum of the lanes of each.
inline FourWholes sums_of_four(const Wholes (&vectors)[4]) {
  FourWholes v[4] = {};
#pragma GCC unroll 4
  for (int j = 0; j < 4; ++j) {
#pragma GCC unroll 4
    for (Size at = 0; at < kLanes<std::int32_t>; at += 4) {
      const Wholes& all = vectors[j];
      v[j] += FourWholes{all[at], all[at + 1], all[at + 2], all[at + 3]};
    }
  }
  const auto pair_sums = [](FourWholes a, FourWholes b) {
    return FourWholes{a[0], a[2], b[0], b[2]} + FourWholes{a[1], a[3], b[1], b[3]};
  };
  return pair_sums(pair_sums(v[0], v[1]), pair_sums(v[2], v[3]));
}

template <int Height>
inline void gram_block(const ShortGram& g, Size top, Size left) {
  constexpr int breadth = 4;
  const std::int16_t* rows[Height];
  const std::int16_t* cols[breadth];
  for (int i = 0; i < Height; ++i)
    rows[i] = g.rows + g.ids[smaller(top + i, g.n_rows - 1)] * g.width;
  const std::int16_t* ahead[breadth];
  FourFloats units = {};
  FourFloats squares = {};
#pragma GCC unroll 4
  for (int j = 0; j < breadth; ++j) {
    const std::int32_t id = g.ids[smaller(left + j, g.count - 1)];
    cols[j] = g.rows + id * g.width;
    ahead[j] = g.rows + g.ids[smaller(left + j + 2 * Size{breadth}, g.count - 1)] * g.width;
    units[j] = g.points[id].unit;
    squares[j] = g.points[id].square;
  }
  Wholes dots[Height][breadth] = {};
  for (Size c = 0; c < g.width; c += kLanes<std::int16_t>) {
#pragma GCC unroll 4
    for (int j = 0; j < breadth; ++j) {
      __builtin_prefetch(ahead[j] + c);
      const Shorts column = load(cols[j] + c);
#pragma GCC unroll 4
      for (int i = 0; i < Height; ++i)
        dots[i][j] = add_products(dots[i][j], load(rows[i] + c), column);
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < Height; ++i) {
    if (top + i >= g.n_rows) break;
    const ShortPoint own = g.points[g.ids[top + i]];
    const FourFloats products = __builtin_convertvector(sums_of_four(dots[i]), FourFloats);
    const FourFloats keys = (own.square + squares) - 2 * own.unit * units * products;
    __builtin_memcpy(g.keys + (top + i) * kGramKeyStep + left, &keys, sizeof keys);
  }
}

void short_gram(const ShortGram& g) {
  constexpr int height = kLanes<float> == 16 ? 4 : 3;  // What the registers hold.
  for (Size top = 0; top < g.n_rows; top += height) {
    for (Size left = top + 1; left < g.count; left += 4) {
      if (top + 1 == g.n_rows) {
        gram_block<1>(g, top, left);
      } else {
        gram_block<height>(g, top, left);
      }
    }
  }
}

}  // namespace

template <>
const ShortRows& compiled<ShortRows, kLevel>() {
  static constexpr ShortRows table{short_gram};
  return table;
}

}  // namespace lowdim::kernels
