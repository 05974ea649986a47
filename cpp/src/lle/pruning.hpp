#pragma once

#include "base/adjacency.hpp"
#include "lowdim/context.hpp"
#include "lowdim/rows.hpp"

namespace lowdim::lle {

/// The graph of a thin sheet without the edges that jump between its layers: those that are long
/// and run more across the tangent planes at their ends than along them. Each row keeps its first
/// `fewest` edges that are least steep, and the graph is never split. A sheet that is too rough to
/// have tangent planes keeps all its edges.
Adjacency without_jumps(const Rows& points, const Adjacency& graph, Index dimension, Index fewest,
                        const Context& context);

}  // namespace lowdim::lle
