#pragma once

#include "kernels/pairs.hpp"
#include "nndp/examples.hpp"

namespace lowdim::nndp {

/// The sum over all pairs of examples of w (d - t)^2, with map distance d and target t, and its
/// gradient: one pass over tiles of the upper triangle, in memory linear beyond the cache.
class PairStress {
 public:
  /// If `sammon_floor` is positive, w includes 1 / max(t, sammon_floor).
  PairStress(float sammon_floor, double cache_megabytes)
      : sammon_floor_(sammon_floor), cache_values_(cache_megabytes * 1e6 / sizeof(float)) {}

  /// The examples must stay as they are until the next call.
  void set_examples(const Examples& examples);

  /// For the map `gain * map`. Writes the gradient with respect to `map`.
  kernels::StressSums evaluate(const RowsF& map, float gain, MatrixF& gradient,
                               const Context& context);

 private:
  /// Some strips of tiles, which one thread takes in order.
  struct Lane {
    MatrixF gradient;
    VectorF tile;
    kernels::StressSums sums{};
  };

  /// The targets of a strip: its diagonal tile and then those to the right.
  struct Strip {
    VectorF targets;
    bool is_cached = false;
    bool is_filled = false;
  };

  void fill_tile(Index top, Index left, float* tile) const;
  void sum_strip(Index top, Lane& lane, const Context& context);

  float sammon_floor_;
  double cache_values_;
  const Examples* examples_ = nullptr;
  Index padded_ = 0;
  VectorF squares_;
  VectorF weights_;
  MatrixF coordinates_;  ///< One row a component.
  std::vector<Strip> strips_;
  std::vector<Lane> lanes_;
};

}  // namespace lowdim::nndp
