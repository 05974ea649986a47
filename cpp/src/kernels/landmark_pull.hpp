#pragma once

#include <cstddef>

namespace lowdim::kernels {

/// The pull of one landmark on a run of points, whose distances from it should be `targets`. A pair
/// has the weight (shortest / max(target, shortest))^2. The results are added to.
struct PulledRun {
  std::ptrdiff_t count;
  std::ptrdiff_t dimension;
  const float* places;  ///< `count` values for each axis, as in `forces`.
  const float* landmark;
  const float* targets;
  float shortest;
  float* scratch;  ///< Of `count` values.
  float* forces;   ///< weight * (target - distance), away from the landmark.
  float* weights;
  float* errors;  ///< weight * (target - distance)^2.
};

/// Added to each squared distance, so that two points on one place push each other nowhere.
constexpr float kTouching = 1e-30f;

struct LandmarkPull {
  void (*add)(const PulledRun&);
};

}  // namespace lowdim::kernels
