#pragma once

#include "clustering/walk_graph.hpp"

namespace lowdim::clustering {

/// Modularity cuts even one cloud into pieces. This joins the `pieces` again across every border
/// that is no thinner than chance would make it, in its edges or in the density of the rows.
Labels joined_across_flat_borders(Labels pieces, const WalkGraph& graph, const Context& context);

/// Modularity also joins small clusters when there are many. This divides each of the `pieces` into
/// its `parts`, and joins those again unless their border is far thinner than chance would make it.
Labels divided_at_clear_borders(const Labels& pieces, Labels parts, const WalkGraph& graph,
                                const Context& context);

}  // namespace lowdim::clustering
