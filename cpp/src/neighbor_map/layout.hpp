#pragma once

#include "neighbor_map/graph.hpp"

namespace lowdim::neighbor_map {

/// The arrangement that the map starts from and keeps: that of `init`, or else NNDP's. It is
/// centred, with a root-mean-square radius of 1. `probabilities` join each node to its neighbours.
MatrixF find_layout(const DistinctRows& rows, const Adjacency& probabilities, const MapPlan& plan,
                    const NeighborMapOptions& options, const Context& context);

}  // namespace lowdim::neighbor_map
