#include "kernels/levels.hpp"

#include "kernels/pairs.hpp"
#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

/// The first column of row i that may count.
inline Size first_pair(const LevelTile& t, Size i) { return t.top == t.left ? i + 1 : 0; }

inline void row_distances(const LevelTile& t, Size i, float* __restrict distances) {
  for (Size j = first_pair(t, i) / kLanes<float> * kLanes<float>; j < t.cols; j += kLanes<float>) {
    Vec<float> square = {};
    for (Size at = 0; at < t.n_components * t.step; at += t.step) {
      const Vec<float> difference =
          t.coordinates[at + t.top + i] - load(t.coordinates + at + t.left + j);
      square += difference * difference;
    }
    store(distances + j, square);
  }
  for (Size j = first_pair(t, i); j < t.cols; ++j) distances[j] = __builtin_sqrtf(distances[j]);
}

void count_in_bins(const LevelTile& tile, const LevelBins* __restrict bins,
                   BinSums* __restrict sums) {
  const LevelTile t = tile;  // A copy, which no store can be thought to change.
  alignas(64) float distances[kPairTile];
  alignas(64) std::int32_t wholes[kPairTile];
  alignas(64) std::int32_t shares[kPairTile];
  alignas(64) std::uint32_t slots[kPairTile];
  typedef std::int64_t Both __attribute__((vector_size(sizeof(BinSums))));
  for (Size i = 0; i < t.rows; ++i) {
    row_distances(t, i, distances);
    for (Size j = first_pair(t, i); j < t.cols; ++j) {
      wholes[j] = static_cast<std::int32_t>(distances[j] * kBinScale);
      shares[j] = static_cast<std::int32_t>(65535 * distances[j] / (distances[j] + 1));
    }
    const std::uint16_t* levels = t.levels + i * kPairTile;
    // Apart from the sums, whose reads would otherwise wait for these.
#pragma GCC unroll 4
    for (Size j = first_pair(t, i); j < t.cols; ++j) {
      const LevelBins own = bins[levels[j]];
      slots[j] = own.first + (own.count * static_cast<std::uint32_t>(shares[j]) >> 16);
    }
#pragma GCC unroll 4
    for (Size j = first_pair(t, i); j < t.cols; ++j) {
      Both both;
      __builtin_memcpy(&both, sums + slots[j], sizeof both);
      both += Both{wholes[j], 1};
      __builtin_memcpy(sums + slots[j], &both, sizeof both);
    }
  }
}

void level_targets(const LevelTile& tile, const TargetRange* __restrict ranges, float factor,
                   float* __restrict targets, Size row_step) {
  const LevelTile t = tile;
  alignas(64) float distances[kPairTile];
  alignas(64) TargetRange own[kPairTile];
  for (Size i = 0; i < t.rows; ++i, targets += row_step) {
    row_distances(t, i, distances);
    const std::uint16_t* levels = t.levels + i * kPairTile;
    for (Size j = 0; j < first_pair(t, i); ++j) targets[j] = kNoTarget;
#pragma GCC unroll 8
    for (Size j = first_pair(t, i); j < t.cols; ++j) {
      __builtin_memcpy(own + j, ranges + levels[j], sizeof(TargetRange));
    }
    for (Size j = first_pair(t, i); j < t.cols; ++j) {
      targets[j] = factor * smaller(larger(distances[j], own[j].low), own[j].high);
    }
  }
}

}  // namespace

template <>
const Levels& compiled<Levels, kLevel>() {
  static constexpr Levels table{count_in_bins, level_targets};
  return table;
}

}  // namespace lowdim::kernels
