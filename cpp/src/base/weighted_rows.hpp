#pragma once

#include "base/random.hpp"

namespace lowdim {

/// The rows that a fit learns from.
struct WeightedRows {
  RowIds ids;
  Vector weights;         ///< One for each id, of mean 1; empty if they are equal.
  double population = 0;  ///< The sum of the weights as given.

  Index size() const { return static_cast<Index>(ids.size()); }

  /// At most `count` of the rows, drawn at random, in their order.
  WeightedRows sample(Index count, Random random) const {
    return count >= size() ? *this : subset(random.sample(size(), count));
  }

  /// The rows at these positions.
  WeightedRows subset(const RowIds& positions) const {
    WeightedRows part{{}, {}, population};
    for (const RowId at : positions) part.ids.push_back(ids[at]);
    if (weights.size() > 0) part.weights = weights(positions);
    return part;
  }
};

}  // namespace lowdim
