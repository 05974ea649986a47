#include "kernels/pairs.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

template <class Scalar>
Scalar squared_difference(const Scalar* a, const Scalar* b, Size width) {
  Vec<Scalar> sums = {};
  Size c = 0;
  for (; c + kLanes<Scalar> <= width; c += kLanes<Scalar>) {
    const Vec<Scalar> difference = load(a + c) - load(b + c);
    sums += difference * difference;
  }
  Scalar sum = c > 0 ? sum_lanes<Scalar>(sums) : 0;
  for (; c < width; ++c) sum += (a[c] - b[c]) * (a[c] - b[c]);
  return sum;
}

inline float square_root(float value) { return __builtin_sqrtf(value); }
inline double square_root(double value) { return __builtin_sqrt(value); }

template <class Scalar>
void finish_distances(const DistanceTile<Scalar>& t) {
  // |a - b|^2 = |a|^2 + |b|^2 - 2 a.b is trusted down to this share of |a|^2 + |b|^2.
  constexpr Scalar trusted = sizeof(Scalar) == sizeof(float) ? 1e-3 : 1e-5;
  const Size cols = t.b.count;
  for (Size i = 0; i < t.a.count; ++i) {
    Scalar* __restrict row = t.tile + i * t.row_step;
    const Size first = t.upper ? i + 1 : 0;
    const Scalar square = t.a.squares[i];
    for (Size j = 0; j < first; ++j) row[j] = kNoTarget;
    Size doubtful = 0;
    for (Size j = first; j < cols; ++j) {
      row[j] = square + t.b.squares[j] - 2 * row[j];
      doubtful += row[j] < trusted * (square + t.b.squares[j]);
    }
    for (Size j = first; doubtful > 0 && j < cols; ++j) {
      if (row[j] >= trusted * (square + t.b.squares[j])) continue;
      row[j] = squared_difference(t.a.values + i * t.width, t.b.values + j * t.width, t.width);
      --doubtful;
    }
    if (t.a.remainders) {
      const Scalar remainder = t.a.remainders[i];
      for (Size j = first; j < cols; ++j) row[j] += remainder + t.b.remainders[j];
    }
    for (Size j = first; j < cols; ++j) row[j] = square_root(row[j]);
  }
}

using Floats = Vec<float>;

/// 1 / sqrt(x) to about 22 bits: the processor's estimate and one Newton step.
inline Floats inverse_root(Floats x) {
#if LOWDIM_VECTOR_BYTES == 64 && defined(__AVX512F__)
  const Floats estimate = _mm512_maskz_rsqrt14_ps(0xFFFF, x);
#elif LOWDIM_VECTOR_BYTES == 32 && defined(__AVX__)
  const Floats estimate = _mm256_rsqrt_ps(x);
#elif LOWDIM_VECTOR_BYTES == 16 && defined(__SSE2__)
  const Floats estimate = _mm_rsqrt_ps(x);
#else
  Floats estimate = x;
  for (Size lane = 0; lane < kLanes<float>; ++lane) estimate[lane] = 1 / square_root(x[lane]);
#endif
  return estimate * (1.5f - (0.5f * x) * (estimate * estimate));
}

/// Added to each squared distance, so that coincident points give a finite factor times zero.
constexpr float kLeastSquare = 1e-30f;

struct RowSums {
  Floats stress = {};
  Floats squares = {};
};

/// w (d - t) / d for pairs (i, j...) at squared distances `square`, whose terms go to `sums`.
template <bool Weighted>
inline Floats pair_factors(const StressTile& t, Size i, Size j, Floats square, RowSums& sums) {
  const Floats inverse = inverse_root(square);
  const Floats given = load(t.targets + i * t.b.count + j);
  const Floats target = larger(given, Floats{});
  const Floats residual = given >= 0 ? square * inverse - given : Floats{};
  Floats weight = broadcast(1.0f);
  if constexpr (Weighted) {
    weight = t.a.weights[i] * load(t.b.weights + j);
    if (t.sammon_floor > 0) weight /= larger(target, broadcast(t.sammon_floor));
  }
  sums.stress += weight * residual * residual;
  sums.squares += weight * target * target;
  return weight * residual * inverse;
}

/// Row i from column `first` on, with the differences in registers.
template <bool Weighted, int Components>
inline RowSums fixed_row(const StressTile& t, Size i, Size first) {
  RowSums sums;
  Floats point[Components];
  Floats pull[Components] = {};
  for (int c = 0; c < Components; ++c) point[c] = broadcast(t.a.coordinates[c * t.step + i]);
  for (Size j = first; j < t.b.count; j += kLanes<float>) {
    Floats difference[Components];
    Floats square = broadcast(kLeastSquare);
    for (int c = 0; c < Components; ++c) {
      difference[c] = point[c] - load(t.b.coordinates + c * t.step + j);
      square += difference[c] * difference[c];
    }
    const Floats factor = pair_factors<Weighted>(t, i, j, square, sums);
    for (int c = 0; c < Components; ++c) {
      float* other = t.b.gradient + c * t.step + j;
      const Floats force = factor * difference[c];
      pull[c] += force;
      store(other, load(other) - force);
    }
  }
  for (int c = 0; c < Components; ++c) t.a.gradient[c * t.step + i] += sum_lanes<float>(pull[c]);
  return sums;
}

/// The same for any number of components, in two passes.
template <bool Weighted>
inline RowSums general_row(const StressTile& t, Size i, Size first) {
  RowSums sums;
  Floats factors[kPairTile / kLanes<float>];
  for (Size j = first; j < t.b.count; j += kLanes<float>) {
    Floats square = broadcast(kLeastSquare);
    for (Size at = 0; at < t.n_components * t.step; at += t.step) {
      const Floats difference = t.a.coordinates[at + i] - load(t.b.coordinates + at + j);
      square += difference * difference;
    }
    factors[j / kLanes<float>] = pair_factors<Weighted>(t, i, j, square, sums);
  }
  for (Size at = 0; at < t.n_components * t.step; at += t.step) {
    const Floats point = broadcast(t.a.coordinates[at + i]);
    Floats pull = {};
    for (Size j = first; j < t.b.count; j += kLanes<float>) {
      const Floats force = factors[j / kLanes<float>] * (point - load(t.b.coordinates + at + j));
      pull += force;
      store(t.b.gradient + at + j, load(t.b.gradient + at + j) - force);
    }
    t.a.gradient[at + i] += sum_lanes<float>(pull);
  }
  return sums;
}

/// `Components` is 0 for any number. The tile is a copy, which no store can be thought to change.
template <bool Weighted, int Components>
StressSums sum_rows(const StressTile t) {
  RowSums total;
  for (Size i = 0; i < t.a.count; ++i) {
    const Size first = t.upper ? (i + 1) / kLanes<float> * kLanes<float> : 0;
    RowSums row;
    if constexpr (Components > 0) {
      row = fixed_row<Weighted, Components>(t, i, first);
    } else {
      row = general_row<Weighted>(t, i, first);
    }
    total.stress += row.stress;
    total.squares += row.squares;
  }
  return {sum_lanes<float>(total.stress), sum_lanes<float>(total.squares)};
}

template <bool Weighted>
StressSums sum_tile(const StressTile& t) {
  if (t.n_components == 2) return sum_rows<Weighted, 2>(t);
  return t.n_components == 3 ? sum_rows<Weighted, 3>(t) : sum_rows<Weighted, 0>(t);
}

StressSums stress(const StressTile& t) {
  return t.a.weights ? sum_tile<true>(t) : sum_tile<false>(t);
}

}  // namespace

template <>
const Pairs& compiled<Pairs, kLevel>() {
  static constexpr Pairs table{finish_distances<float>, finish_distances<double>, stress};
  return table;
}

}  // namespace lowdim::kernels
