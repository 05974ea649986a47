#pragma once

#include "kernels/squares.hpp"
#include "mds/items.hpp"

namespace lowdim::mds {

/// Each distance d between two items counts as the root of (d + shift)^2 + square_shift.
struct Shifts {
  double shift = 0;
  double square_shift = 0;
};

/// The matrix -J S J / 2 of the squared distances S, where J takes off means. If the distances are
/// Euclidean, it holds the inner products of the centred points. It is read a tile at a time.
class Gram {
 public:
  /// In units of `extent`. Up to `cached_values` distances are kept.
  Gram(const Items& items, double extent, Index cached_values);

  Index size() const { return items_.size(); }

  /// Its products with the rows of `vectors`, which have a mean of 0.
  Matrix apply(const Matrix& vectors, Shifts shifts, const Context& context);

  Matrix dense(Shifts shifts, const Context& context);

  /// Of each row of S.
  Vector mean_squares(Shifts shifts, const Context& context);

 private:
  /// The distances from `rows` to the block at `left`, from the cache or else in `buffer`.
  const Matrix& distances(const DistanceSource::Block& rows, Index left, Matrix& buffer);
  void add_strip(kernels::SquaresTile tile, const Context& context);
  Matrix times_squares(const Matrix& vectors, Shifts shifts, const Context& context);

  const Items& items_;
  double scale_;
  Index n_strips_;
  Index n_cached_strips_ = 0;
  std::vector<Matrix> cache_;
};

}  // namespace lowdim::mds
