#pragma once

#include "base/adjacency.hpp"
#include "lowdim/neighbors.hpp"

namespace lowdim {

/// The first `count` neighbours of each row as edges, with their distances as values.
Adjacency neighbor_graph(const Neighbors& neighbors, Index count);

}  // namespace lowdim
