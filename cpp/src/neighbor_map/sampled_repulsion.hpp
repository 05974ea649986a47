#pragma once

#include "base/random.hpp"
#include "lowdim/context.hpp"

namespace lowdim::neighbor_map {

/// An estimate of the repulsion between all points, in time linear in their number and their axes.
/// Each sum deals the points anew into small blocks, and a point feels only its own block.
class SampledRepulsion {
 public:
  SampledRepulsion(Index n_points, Random random);

  /// As `Repulsion::sum`.
  double sum(const MatrixF& map, MatrixF& forces, const Context& context);

 private:
  Random random_;
  RowIds shuffled_;
};

}  // namespace lowdim::neighbor_map
