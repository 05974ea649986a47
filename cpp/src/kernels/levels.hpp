#pragma once

#include <cstddef>
#include <cstdint>

// Monotone regression on pairs whose dissimilarities have been put into levels.

namespace lowdim::kernels {

/// The pairs of `rows` consecutive points from `top` with `cols` from `left`, which are at most
/// `kPairTile`. Coordinate c of point i is at [c * step + i], padded as for `MapPoints`.
struct LevelTile {
  const float* coordinates;
  std::ptrdiff_t n_components;
  std::ptrdiff_t step;
  std::ptrdiff_t top;
  std::ptrdiff_t rows;
  std::ptrdiff_t left;
  std::ptrdiff_t cols;
  /// Rows of `kPairTile`. Level 0 holds the pairs that do not count.
  const std::uint16_t* levels;
};

/// A level's pairs go to `count` bins from `first` on, by rising distance.
struct LevelBins {
  std::uint32_t first;
  std::uint32_t count;
};

/// Whole numbers, whose sums do not depend on the order.
struct BinSums {
  std::int64_t sum;
  std::int64_t count;
};

/// A sum of distances is in units of 1 / this. The distances must be below 2,048.
constexpr float kBinScale = 1 << 20;

struct TargetRange {
  float low;
  float high;
};

struct Levels {
  /// Adds each pair's distance to its bin. The bins are finest for distances below 1.
  void (*count)(const LevelTile&, const LevelBins*, BinSums*);
  /// Writes `factor` times each distance, brought into the range of its level.
  void (*targets)(const LevelTile&, const TargetRange*, float factor, float* targets,
                  std::ptrdiff_t row_step);
};

}  // namespace lowdim::kernels
