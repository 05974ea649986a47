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

/// out = (row - offset) * factor, rounded to float.
template <class Scalar>
struct Scaling {
  std::ptrdiff_t count;
  const Scalar* row;
  const double* offset;
  double factor;
  float* out;
};

/// The element-wise parts of training a network.
struct Neural {
  /// In place, to about 2e-7. A value's result does not depend on its place in the array.
  void (*activate)(Activation, float* values, std::ptrdiff_t count);
  /// Multiplies `deltas` by the slope of the activation where it gave `outputs`.
  void (*apply_slopes)(Activation, const float* outputs, float* deltas, std::ptrdiff_t count);
  /// Adds each row of a row-major matrix to `sums`.
  void (*add_rows)(const float* values, std::ptrdiff_t rows, std::ptrdiff_t cols, float* sums);
  /// Sets each row of a row-major matrix to `row`.
  void (*fill_rows)(float* values, std::ptrdiff_t rows, std::ptrdiff_t cols, const float* row);
  void (*adam)(const AdamStep&);
  /// Both return the squared length of the result.
  double (*scale_floats)(const Scaling<float>&);
  double (*scale_doubles)(const Scaling<double>&);
};

}  // namespace lowdim::kernels
