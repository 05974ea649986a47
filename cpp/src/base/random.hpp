#pragma once

#include <cstdint>

#include "lowdim/types.hpp"

namespace lowdim {

/// The SplitMix64 finaliser: every input bit affects every output bit.
inline std::uint64_t mix_bits(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31);
}

/// Random numbers that, unlike the distributions of <random>, are the same in every standard
/// library. Different streams of one seed are independent.
class Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(mix_bits(mix_bits(seed) + stream)) {}

  std::uint64_t bits() { return mix_bits(state_ += 0x9e3779b97f4a7c15ULL); }

  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  /// In [0, bound).
  Index below(Index bound) { return static_cast<Index>(uniform() * static_cast<double>(bound)); }

  double normal();

  /// Entries uniform in [-1, 1).
  Matrix matrix(Index rows, Index cols);

  /// min(count, population) distinct numbers from [0, population), in rising order.
  RowIds sample(Index population, Index count);

  void shuffle(RowIds& ids);

 private:
  std::uint64_t state_;
};

}  // namespace lowdim
