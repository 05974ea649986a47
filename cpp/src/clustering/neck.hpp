#pragma once

#include "clustering/walk_graph.hpp"

namespace lowdim::clustering {

/// Whether the connected part of the graph that has the label 1 in `sides` is narrower somewhere
/// than one cloud can be. `leaves` are small groups of the graph's nodes.
///
/// The part's nodes are taken in their order along its longest direction, which is the Fiedler
/// vector. The weight that runs from the first nodes to the rest is its width there. In a cloud
/// whose density has one peak, the width is a concave function of the volume before it (Bobkov
/// 1996), so it is held against its least concave majorant.
bool has_neck(const WalkGraph& graph, const Labels& sides, const Labels& leaves,
              const Context& context);

}  // namespace lowdim::clustering
