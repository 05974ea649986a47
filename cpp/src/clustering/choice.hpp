#pragma once

#include "clustering/hierarchy.hpp"

namespace lowdim::clustering {

/// The joins of a tree that lie within its clusters, rising.
///
/// The clusters are the branches that last longest. But none holds a gap, and a branch is divided
/// only if it has a neck.
RowIds joins_within_clusters(const Tree& tree, const Leaves& leaves, const WalkGraph& graph,
                             const Context& context);

}  // namespace lowdim::clustering
