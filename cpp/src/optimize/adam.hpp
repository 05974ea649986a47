#pragma once

#include "lowdim/context.hpp"
#include "optimize/loss.hpp"

namespace lowdim {

/// The optimiser of Kingma and Ba (2015).
struct Adam {
  /// The running means of the gradient and of its square, and the steps that they have seen.
  /// They start at zero, unless they are set before the first step.
  MatrixF moments;
  Index n_steps = 0;

  /// Moves the leading weights against the mean of the `gradients`, of which it spoils the first.
  void step(VectorF& weights, std::vector<VectorF>& gradients, double rate, const Context& context);
};

}  // namespace lowdim
