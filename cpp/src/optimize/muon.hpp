#pragma once

#include "lowdim/types.hpp"

namespace lowdim {

/// The optimiser of Jordan et al. (2024) for one layer: a step of momentum, with its singular
/// values set near 1, so that the layer learns in its faint directions as fast as in the others.
class Muon {
 public:
  void step(Eigen::Map<MatrixF> weights, const Eigen::Map<const MatrixF>& gradient, double rate);

 private:
  MatrixF mean_;
};

}  // namespace lowdim
