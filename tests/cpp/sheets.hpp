#pragma once

#include <cmath>

#include "base/random.hpp"
#include "check.hpp"
#include "linalg/product.hpp"
#include "linalg/small.hpp"

namespace lowdim {

/// Three quarters of a cylinder, and its flat coordinates.
struct Cylinder {
  Matrix flat;
  Matrix rows;

  explicit Cylinder(Index count, double noise = 0, std::uint64_t seed = 0)
      : flat(count, 2), rows(noise * Random(seed, 1).matrix(count, 3)) {
    Random random(seed);
    for (Index row = 0; row < count; ++row) {
      const double turn = flat(row, 0) = 4.7 * random.uniform();
      rows(row, 0) += std::cos(turn);
      rows(row, 1) += std::sin(turn);
      rows(row, 2) += flat(row, 1) = 3 * random.uniform();
    }
  }

  /// The largest share of a flat coordinate's variance that no affine function of `map` explains.
  double unexplained_by(const Matrix& map) const {
    const Matrix centred = map.rowwise() - map.colwise().mean();
    double worst = 0;
    for (Index axis = 0; axis < 2; ++axis) {
      const Vector truth = flat.col(axis).array() - flat.col(axis).mean();
      Matrix gram = product(centred.transpose(), centred);
      Vector slopes = centred.transpose().lazyProduct(truth);
      small_solve(gram, slopes.data());
      const Vector rest = truth - centred.lazyProduct(slopes);
      worst = std::max(worst, rest.squaredNorm() / truth.squaredNorm());
    }
    return worst;
  }
};

inline double largest_gap(const Matrix& a, const Matrix& b) {
  return (a - b).cwiseAbs().maxCoeff();
}

}  // namespace lowdim
