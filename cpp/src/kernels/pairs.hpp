#pragma once

#include <cstddef>

namespace lowdim::kernels {

/// Rows of a stress tile are padded to a multiple of this, the most floats in a vector.
constexpr std::ptrdiff_t kPairPadding = 16;
/// The most columns of a stress tile.
constexpr std::ptrdiff_t kPairTile = 256;
/// The target of a pair that does not count.
constexpr float kNoTarget = -1;

/// Some rows of a dense matrix, with their squared lengths.
template <class Scalar>
struct NormedRows {
  std::ptrdiff_t count;
  const Scalar* values;
  const Scalar* squares;
  /// If not null, squared lengths in directions that are taken to be each row's own.
  const Scalar* remainders;
};

/// Turns the inner products of `a` and `b` into distances, in place. Pairs so close that the
/// products have lost digits are measured again by differences.
template <class Scalar>
struct DistanceTile {
  NormedRows<Scalar> a;
  NormedRows<Scalar> b;
  std::ptrdiff_t width;
  Scalar* tile;
  std::ptrdiff_t row_step;
  /// Whether only the pairs above the diagonal are wanted. The others become `kNoTarget`.
  bool upper;
};

/// Consecutive points of a map. Coordinate c of point i is at [c * step + i], and likewise its
/// gradient. All arrays reach to a multiple of `kPairPadding` points.
struct MapPoints {
  std::ptrdiff_t count;
  const float* coordinates;
  float* gradient;
  const float* weights;  ///< Null for weights of 1.
};

/// The pairs of `a` and `b`, whose targets are rows of `b.count` values, a multiple of
/// `kPairPadding`.
struct StressTile {
  MapPoints a;
  MapPoints b;
  std::ptrdiff_t n_components;
  std::ptrdiff_t step;
  const float* targets;
  /// Whether all targets up to the diagonal are `kNoTarget`, and may be skipped.
  bool upper;
  /// If positive, a pair's weight is divided by max(target, sammon_floor). Needs `weights`.
  float sammon_floor;
};

/// With map distance d, target t and weight w: the sums of w (d - t)^2 and of w t^2.
struct StressSums {
  double stress;
  double squares;
};

struct Pairs {
  void (*float_distances)(const DistanceTile<float>&);
  void (*double_distances)(const DistanceTile<double>&);
  /// Adds half the gradient of the stress to both sets of points. Points that coincide get none.
  StressSums (*stress)(const StressTile&);
};

}  // namespace lowdim::kernels
