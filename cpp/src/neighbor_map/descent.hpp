#pragma once

#include "base/random.hpp"
#include "neighbor_map/affinities.hpp"
#include "neighbor_map/plan.hpp"

namespace lowdim::neighbor_map {

struct Descent {
  MatrixF map;  ///< Centred.
  double divergence = 0;
};

/// From `layout`, which is centred, descends on the divergence plus 4 `distance_weight` times
/// (1 - the cosine between the map and the layout).
Descent descend(const Affinities& affinities, const MatrixF& layout, const Schedule& schedule,
                Random random, const Context& context);

}  // namespace lowdim::neighbor_map
