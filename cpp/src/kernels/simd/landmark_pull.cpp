#include "kernels/landmark_pull.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

void add_landmark_pull(const PulledRun& run) {
  const PulledRun r = run;
  float* __restrict scratch = r.scratch;
  for (Size i = 0; i < r.count; ++i) scratch[i] = kTouching;
  for (Size c = 0; c < r.dimension; ++c) {
    const float* places = r.places + c * r.count;
    const float origin = r.landmark[c];
    for (Size i = 0; i < r.count; ++i) scratch[i] += (places[i] - origin) * (places[i] - origin);
  }
  for (Size i = 0; i < r.count; ++i) {
    const float distance = __builtin_sqrtf(scratch[i]);
    const float lack = r.targets[i] - distance;
    const float nearness = r.shortest / larger(r.targets[i], r.shortest);
    const float weight = nearness * nearness;
    r.weights[i] += weight;
    r.errors[i] += weight * lack * lack;
    scratch[i] = weight * lack / distance;
  }
  for (Size c = 0; c < r.dimension; ++c) {
    const float* places = r.places + c * r.count;
    float* forces = r.forces + c * r.count;
    const float origin = r.landmark[c];
    for (Size i = 0; i < r.count; ++i) forces[i] += scratch[i] * (places[i] - origin);
  }
}

}  // namespace

template <>
const LandmarkPull& compiled<LandmarkPull, kLevel>() {
  static constexpr LandmarkPull table{add_landmark_pull};
  return table;
}

}  // namespace lowdim::kernels
