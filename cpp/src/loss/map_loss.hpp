#pragma once

#include "lowdim/context.hpp"
#include "optimize/loss.hpp"

namespace lowdim {

/// A function of a map, one row a point. The points may be free, or the outputs of a network.
class MapLoss {
 public:
  MapLoss() = default;
  virtual ~MapLoss() = default;
  MapLoss(const MapLoss&) = delete;
  MapLoss& operator=(const MapLoss&) = delete;

  /// Writes the gradient with respect to `map`.
  virtual Loss evaluate(const RowsF& map, MatrixF& gradient, const Context& context) = 0;
};

}  // namespace lowdim
