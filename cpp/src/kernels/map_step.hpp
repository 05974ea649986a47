#pragma once

#include "kernels/forces.hpp"

// What NeighborMap's descent does to each row, apart from the forces.

namespace lowdim::kernels {

/// Sums over the rows of a map Y.
struct MapMoments {
  double held_squares;
  double along;       ///< Of Y times the guide, where it holds.
  double attraction;  ///< Of Y times that force.
  double repulsion;
  double held_sums[kMostComponents];
};

/// What a step multiplies each term by.
struct StepFactors {
  float attraction;
  float repulsion;
  float pull;
  float along;     ///< The multiple of the map that is closest to the guide.
  float softness;  ///< 1 over the squared tolerance.
  float momentum;
  float centre[kMostComponents];  ///< Is taken off each place.
};

/// One step for `count` rows. All but `holds` have `n_axes` values for each.
struct MapStep {
  std::ptrdiff_t count;
  std::ptrdiff_t n_axes;
  const float* places;
  const float* guide;
  const float* holds;
  const float* attraction;
  const float* repulsion;
  float* velocity;
  float* gains;
  float* next;
};

constexpr int kCurveBits = 30;

/// Places on a Hilbert curve through the cube of side `extent` from `low` on.
struct CurveKeys {
  const float* places;
  std::ptrdiff_t row_step;
  std::ptrdiff_t count;
  const float* low;
  float extent;
  std::uint32_t* keys;
};

struct MapSteps {
  /// Gradient descent with momentum and a gain for each coordinate (Jacobs 1988).
  MapMoments (*move)(const MapStep&, const StepFactors&);
  void (*curve_keys[kMostMapAxes])(const CurveKeys&);  ///< By the first 1, 2 and 3 axes.
};

}  // namespace lowdim::kernels
