#pragma once

// The files in this folder are compiled once for each SIMD level. The linker keeps a single copy
// of any inline function that two objects share, and an AVX copy would crash an older processor.
// So these files call no inline function from Eigen or the standard library, and all their own
// functions have internal linkage, apart from the one that returns their table.

#include <cstddef>
#include <cstdint>

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "kernels/dispatch.hpp"

namespace lowdim::kernels {
namespace {

using Size = std::ptrdiff_t;

constexpr SimdLevel kLevel = SimdLevel::LOWDIM_LEVEL;

template <class Scalar, Size Bytes = LOWDIM_VECTOR_BYTES>
struct VectorOf {
  typedef Scalar type __attribute__((vector_size(Bytes)));
};
template <class Scalar>
using Vec = typename VectorOf<Scalar>::type;

template <class Scalar>
constexpr Size kLanes = LOWDIM_VECTOR_BYTES / sizeof(Scalar);

template <class Scalar>
inline Vec<Scalar> load(const Scalar* from) {
  Vec<Scalar> vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class To, class From>
inline To same_bits(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

inline Vec<double> load_doubles(const double* from) { return load(from); }

inline Vec<double> load_doubles(const float* from) {
#if LOWDIM_VECTOR_BYTES == 16 && defined(__aarch64__)
  return vcvt_f64_f32(vld1_f32(from));
#else
  Vec<double> vector;
  for (Size lane = 0; lane < kLanes<double>; ++lane) vector[lane] = from[lane];
  return vector;
#endif
}

template <class Scalar>
inline void store(Scalar* to, Vec<Scalar> vector) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

/// The first `count` lanes, which may be more than there are, and then zeros.
template <class Scalar>
inline Vec<Scalar> load_first(const Scalar* from, Size count) {
  if (count >= kLanes<Scalar>) return load(from);
#if LOWDIM_VECTOR_BYTES == 64 && defined(__AVX512F__)
  return Vec<Scalar>(_mm512_maskz_loadu_epi32((1 << count * sizeof(Scalar) / 4) - 1, from));
#elif LOWDIM_VECTOR_BYTES == 32 && defined(__AVX2__)
  const Vec<int> mask =
      Vec<int>{0, 4, 8, 12, 16, 20, 24, 28} < static_cast<int>(count * sizeof(Scalar));
  return Vec<Scalar>(_mm256_maskload_epi32(reinterpret_cast<const int*>(from), __m256i(mask)));
#else
  Vec<Scalar> vector = {};
  for (Size lane = 0; lane < count; ++lane) vector[lane] = from[lane];
  return vector;
#endif
}

template <class Scalar>
inline void store_first(Scalar* to, Vec<Scalar> vector, Size count) {
  if (count >= kLanes<Scalar>) return store(to, vector);
#if LOWDIM_VECTOR_BYTES == 64 && defined(__AVX512F__)
  _mm512_mask_storeu_epi32(to, (1 << count * sizeof(Scalar) / 4) - 1, __m512i(vector));
#else
  for (Size lane = 0; lane < count; ++lane) to[lane] = vector[lane];
#endif
}

template <class Scalar>
inline Vec<Scalar> broadcast(Scalar value) {
  return value - Vec<Scalar>{};
}

/// Combines the vector's two halves, then the halves of the result, and so on.
template <class Scalar, Size Bytes = LOWDIM_VECTOR_BYTES, class Vector, class Combine>
inline Scalar fold_lanes(Vector vector, const Combine& combine) {
  if constexpr (Bytes == 2 * sizeof(Scalar)) {
    return combine(vector[0], vector[1]);
  } else {
    typename VectorOf<Scalar, Bytes / 2>::type halves[2];
    __builtin_memcpy(halves, &vector, Bytes);
    return fold_lanes<Scalar, Bytes / 2>(combine(halves[0], halves[1]), combine);
  }
}

template <class Scalar>
inline Scalar sum_lanes(Vec<Scalar> vector) {
  return fold_lanes<Scalar>(vector, [](auto a, auto b) { return a + b; });
}

inline float largest_lane(Vec<float> vector) {
  return fold_lanes<float>(vector, [](auto a, auto b) { return a > b ? a : b; });
}

/// Zero from lane `count` on.
inline Vec<float> first_lanes(Vec<float> values, float count) {
  static constexpr float numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(numbers) < broadcast(count) ? values : Vec<float>{};
}

/// Bit j tells whether a[j] <= b[j].
inline unsigned at_most_bits(Vec<float> a, Vec<float> b) {
#if LOWDIM_VECTOR_BYTES == 64 && defined(__AVX512F__)
  return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
#elif LOWDIM_VECTOR_BYTES == 32 && defined(__AVX__)
  return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LE_OQ));
#elif LOWDIM_VECTOR_BYTES == 16 && defined(__SSE2__)
  return _mm_movemask_ps(_mm_cmple_ps(a, b));
#elif LOWDIM_VECTOR_BYTES == 16 && defined(__aarch64__)
  return vaddvq_u32(vandq_u32(vcleq_f32(a, b), uint32x4_t{1, 2, 4, 8}));
#else
  unsigned bits = 0;
  for (Size lane = 0; lane < kLanes<float>; ++lane) bits |= unsigned{a[lane] <= b[lane]} << lane;
  return bits;
#endif
}

/// 1 / values, to at least 11 bits.
inline Vec<float> rough_reciprocal(Vec<float> values) {
#if LOWDIM_VECTOR_BYTES == 64 && defined(__AVX512F__)
  return _mm512_maskz_rcp14_ps(0xffff, values);
#elif LOWDIM_VECTOR_BYTES == 32 && defined(__AVX__)
  return _mm256_rcp_ps(values);
#elif LOWDIM_VECTOR_BYTES == 16 && defined(__aarch64__)
  const Vec<float> estimate = vrecpeq_f32(values);  // Of 8 bits.
  return estimate * vrecpsq_f32(values, estimate);
#else
  return 1 / values;
#endif
}

/// For numbers or vectors.
template <class Value>
inline Value smaller(Value a, Value b) {
  return a < b ? a : b;
}

template <class Value>
inline Value larger(Value a, Value b) {
  return a > b ? a : b;
}

}  // namespace
}  // namespace lowdim::kernels
