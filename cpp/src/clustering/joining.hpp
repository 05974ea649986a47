#pragma once

#include "clustering/walk_graph.hpp"

namespace lowdim::clustering {

/// Modularity cuts even one cloud into pieces. This joins the `pieces` again across every border
/// that is no thinner than chance would make it, in its edges or in the density of the rows.
Labels joined_across_flat_borders(Labels pieces, const WalkGraph& graph, const Context& context);

}  // namespace lowdim::clustering
