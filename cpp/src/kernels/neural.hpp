#pragma once

#include <cstddef>

namespace lowdim::kernels {

enum class Activation { tanh, sigmoid };

/// One step of Adam (Kingma and Ba) on `count` weights.
struct AdamStep {
  std::ptrdiff_t count;
  float* weights;
  const float* gradient;
  float* mean;    ///< The running mean of the gradient.
  float* square;  ///< The running mean of its square.
  float mean_decay;
  float square_decay;
  float rate;  ///< With the corrections for the means' start at zero.
};

/// The element-wise parts of training a network.
struct Neural {
  /// In place, to about 2e-7. A value's result does not depend on its place in the array.
  void (*activate)(Activation, float* values, std::ptrdiff_t count);
  /// Multiplies `deltas` by the slope of the activation where it gave `outputs`.
  void (*apply_slopes)(Activation, const float* outputs, float* deltas, std::ptrdiff_t count);
  void (*adam)(const AdamStep&);
};

}  // namespace lowdim::kernels
