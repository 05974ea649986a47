#pragma once

#include "base/adjacency.hpp"
#include "lowdim/context.hpp"
#include "lowdim/rows.hpp"

// Both return the graph with each row's weights, which sum to one, as its values.

namespace lowdim::spectral {

/// Least-norm weights that rebuild each row within the tangent plane of its neighbours.
Adjacency affine_weights(const Rows& points, Adjacency graph, Index dimension,
                         const Context& context);

/// Weights that rebuild each row in the whole space, under a ridge of `reg` times the trace.
Adjacency standard_weights(const Rows& points, Adjacency graph, double reg, const Context& context);

}  // namespace lowdim::spectral
