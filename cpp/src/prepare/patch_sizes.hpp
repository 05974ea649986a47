#pragma once

#include "prepare/stable_index.hpp"

// Lists of neighbours whose length follows the data. Each graph has distances, nearest first.

namespace lowdim {

/// Lets patches grow past the noise and stop before the curvature (Zhang, Wang and Zha, 2012).
///
/// Of several lengths from `fewest` to `most`, it takes the shortest at which the usual patch is
/// about as flat as it gets. A patch that is far rougher than usual at that length then shrinks
/// again. Returns that length; at `fewest`, the graph is left as it is.
Index grow_patches(const StableIndex& index, Adjacency& graph, Index dimension, Index fewest,
                   Index most, const Context& context);

/// Chance leaves gaps in a curve that no list crosses. Where the graph is split, this lengthens the
/// lists beside a narrow gap, up to `most` rows, if that joins it. Returns whether it is whole.
bool bridge_gaps(const StableIndex& index, Adjacency& graph, Index most, const Context& context);

}  // namespace lowdim
