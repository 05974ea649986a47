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

using Floats = Vec<float>;

/// 1 / sqrt(x) to about 22 bits: the processor's estimate and one Newton step.
inline Floats inverse_root(Floats x) {
#if LOWDIM_VECTOR_BYTES == 64 && defined(__AVX512F__)
  const Floats estimate = _mm512_maskz_rsqrt14_ps(0xFFFF, x);
#elif LOWDIM_VECTOR_BYTES == 32 && defined(__AVX__)
  const Floats estimate = _mm256_rsqrt_ps(x);
#elif LOWDIM_VECTOR_BYTES == 16 && defined(__SSE2__)
  const Floats estimate = _mm_rsqrt_ps(x);
#elif LOWDIM_VECTOR_BYTES == 16 && defined(__aarch64__)
  const Floats rough = vrsqrteq_f32(x);  // Of 8 bits, so it takes a step of its own.
  const Floats estimate = rough * vrsqrtsq_f32(x * rough, rough);
#else
  Floats estimate = x;
  for (Size lane = 0; lane < kLanes<float>; ++lane) estimate[lane] = 1 / square_root(x[lane]);
#endif
  return estimate * (1.5f - (0.5f * x) * (estimate * estimate));
}

/// Added to each squared distance, so that coincident points give a finite factor times zero.
constexpr float kLeastSquare = 1e-30f;

inline Floats roots(Floats x) { return x * inverse_root(x + kLeastSquare); }
inline Vec<double> roots(Vec<double> x) {
  for (Size lane = 0; lane < kLanes<double>; ++lane) x[lane] = square_root(x[lane]);
  return x;
}

template <class Scalar>
void finish_distances(const DistanceTile<Scalar>& tile) {
  const DistanceTile<Scalar> t = tile;  // A copy, which no store can be thought to change.
  // |a - b|^2 = |a|^2 + |b|^2 - 2 a.b is trusted down to this share of |a|^2 + |b|^2.
  constexpr Scalar trusted = sizeof(Scalar) == sizeof(float) ? 1e-3 : 1e-5;
  constexpr Size lanes = kLanes<Scalar>;
  const Size whole = t.b.count / lanes * lanes;
  Vec<Scalar> lane_numbers;
  for (Size lane = 0; lane < lanes; ++lane) lane_numbers[lane] = static_cast<Scalar>(lane);
  for (Size i = 0; i < t.a.count; ++i) {
    Scalar* row = t.tile + i * t.row_step;
    const Size first = t.upper ? i + 1 : 0;
    const Size start = smaller(whole, first / lanes * lanes);
    const Scalar own = t.a.squares[i];
    const Scalar remainder = t.a.remainders ? t.a.remainders[i] : 0;
    // Doubtful pairs are marked as negative, and then measured one by one.
    Vec<Scalar> doubts = {};
    Vec<Scalar> past_first = lane_numbers - static_cast<Scalar>(first - start);
    for (Size j = start; j < whole; j += lanes, past_first += static_cast<Scalar>(lanes)) {
      const Vec<Scalar> sum = own + load(t.b.squares + j);
      Vec<Scalar> square = sum - 2 * load(row + j);
      const Vec<Scalar> slack = square - trusted * sum;
      if (t.a.remainders) square += remainder + load(t.b.remainders + j);
      store(row + j, slack < 0 ? broadcast<Scalar>(kNoTarget) : roots(square));
      doubts = past_first >= 0 ? smaller(doubts, slack) : doubts;
    }
    for (Size j = 0; j < first; ++j) row[j] = kNoTarget;
    const Size unfinished = sum_lanes<Scalar>(doubts) < 0 ? first : larger(first, whole);
    for (Size j = unfinished; j < t.b.count; ++j) {
      if (j < whole && row[j] >= 0) continue;
      const Scalar sum = own + t.b.squares[j];
      Scalar square = sum - 2 * row[j];
      if (j < whole || square - trusted * sum < 0) {
        square = squared_difference(t.a.values + i * t.width, t.b.values + j * t.width, t.width);
      }
      row[j] = square_root(t.a.remainders ? square + remainder + t.b.remainders[j] : square);
    }
  }
}

struct RowSums {
  Floats stress = {};
  Floats squares = {};

  void operator+=(const RowSums& other) {
    stress += other.stress;
    squares += other.squares;
  }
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

/// The points `b` of a tile, and the gradient that it adds to them, aligned to the vectors.
template <int Components>
struct alignas(64) Columns {
  float coordinates[Components][kPairTile];
  float gradient[Components][kPairTile];
};

constexpr int kRowsAtOnce = LOWDIM_VECTOR_BYTES == 64 ? 4 : 2;
constexpr Size kPrefetchRows = 8;

/// `Height` rows from row `top` and column `first` on, with the differences in registers.
template <bool Weighted, int Components, int Height>
inline RowSums fixed_rows(const StressTile& t, Columns<Components>& b, Size top, Size first) {
  RowSums sums;
  Floats pull[Height][Components] = {};
  for (Size j = first; j < t.b.count; j += kLanes<float>) {
    Floats push[Components];
    for (int c = 0; c < Components; ++c) push[c] = load(b.gradient[c] + j);
#pragma GCC unroll 4
    for (int i = 0; i < Height; ++i) {
      // Cached targets come from memory, whose own prefetching stops at each page.
      __builtin_prefetch(t.targets + (top + i) * t.b.count + j + kPrefetchRows * t.b.count);
      Floats difference[Components];
      Floats square = broadcast(kLeastSquare);
      for (int c = 0; c < Components; ++c) {
        difference[c] = t.a.coordinates[c * t.step + top + i] - load(b.coordinates[c] + j);
        square += difference[c] * difference[c];
      }
      const Floats factor = pair_factors<Weighted>(t, top + i, j, square, sums);
      for (int c = 0; c < Components; ++c) {
        pull[i][c] += factor * difference[c];
        push[c] -= factor * difference[c];
      }
    }
    for (int c = 0; c < Components; ++c) store(b.gradient[c] + j, push[c]);
  }
  for (int i = 0; i < Height; ++i) {
    for (int c = 0; c < Components; ++c) {
      t.a.gradient[c * t.step + top + i] += sum_lanes<float>(pull[i][c]);
    }
  }
  return sums;
}

/// Row i for any number of components, in two passes.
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

/// The first column of row i that may count, rounded down to a vector.
inline Size first_column(const StressTile& t, Size i) {
  return t.upper ? (i + 1) / kLanes<float> * kLanes<float> : 0;
}

/// The tile is a copy, which no store can be thought to change.
template <bool Weighted, int Components>
RowSums fixed_tile(const StressTile t) {
  Columns<Components> b;
  for (int c = 0; c < Components; ++c) {
    for (Size j = 0; j < t.b.count; j += kLanes<float>) {
      store(b.coordinates[c] + j, load(t.b.coordinates + c * t.step + j));
      store(b.gradient[c] + j, Floats{});
    }
  }
  RowSums total;
  Size i = 0;
  for (; i + kRowsAtOnce <= t.a.count; i += kRowsAtOnce) {
    total += fixed_rows<Weighted, Components, kRowsAtOnce>(t, b, i, first_column(t, i));
  }
  for (; i < t.a.count; ++i)
    total += fixed_rows<Weighted, Components, 1>(t, b, i, first_column(t, i));
  for (int c = 0; c < Components; ++c) {
    for (Size j = 0; j < t.b.count; ++j) t.b.gradient[c * t.step + j] += b.gradient[c][j];
  }
  return total;
}

template <bool Weighted>
RowSums general_tile(const StressTile t) {
  RowSums total;
  for (Size i = 0; i < t.a.count; ++i) total += general_row<Weighted>(t, i, first_column(t, i));
  return total;
}

template <bool Weighted>
StressSums sum_tile(const StressTile& t) {
  const RowSums total = t.n_components == 2   ? fixed_tile<Weighted, 2>(t)
                        : t.n_components == 3 ? fixed_tile<Weighted, 3>(t)
                                              : general_tile<Weighted>(t);
  return {sum_lanes<float>(total.stress), sum_lanes<float>(total.squares)};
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
