#pragma once

#include "base/adjacency.hpp"
#include "base/random.hpp"
#include "neighbor_map/plan.hpp"

namespace lowdim::neighbor_map {

/// The arrangement that a descent starts from and is pulled to.
struct Guide {
  MatrixF places;  ///< Centred, with a root-mean-square radius of 1.
  /// 1 for a node that is pulled, and 0 for one that only starts there. If empty, all are pulled.
  Eigen::VectorXf holds{};
};

struct Descent {
  MatrixF map;
  RowIds order;  ///< The nodes, with those that are close on the map mostly together.
  double divergence = 0;
};

/// Descends on the divergence from the symmetrised `probabilities`, plus the pull of the guide.
Descent descend(Adjacency probabilities, const Guide& guide, const Stage& stage, Random random,
                const Context& context);

}  // namespace lowdim::neighbor_map
