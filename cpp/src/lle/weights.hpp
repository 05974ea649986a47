#pragma once

#include "base/adjacency.hpp"
#include "lowdim/spectral.hpp"

namespace lowdim::lle {

/// The graph with each row's weights, which sum to one, as its values. The affine method's are the
/// least-norm ones that rebuild the row within the tangent plane of its neighbours. The standard
/// method's rebuild it in the whole space, under a ridge of `reg` times the trace.
Adjacency single_weights(const Rows& points, Adjacency graph, Index dimension,
                         const LleOptions& options, const Context& context);

}  // namespace lowdim::lle
