#pragma once

#include "knn_graph/stable_index.hpp"

// Lists of neighbours whose length follows the data. Each graph has distances, nearest first.

namespace lowdim::lle {

/// Lets patches grow past the noise and stop before the curvature (Zhang, Wang and Zha, 2012).
///
/// Of several lengths from `fewest` to `most`, it takes the shortest at which the usual patch is
/// about as flat as it gets. A patch that is far rougher than usual at that length then shrinks
/// again. Returns that length; at `fewest`, the graph is left as it is.
Index grow_patches(const StableIndex& index, Adjacency& graph, Index dimension, Index fewest,
                   Index most, const Context& context);

}  // namespace lowdim::lle
