#pragma once

#include "base/adjacency.hpp"
#include "lowdim/context.hpp"

// Rows far from all others. Each graph here has distances, nearest first.

namespace lowdim {

/// Marks the rows whose lists reach several times as far as their neighbours' do, or far beyond
/// those of most rows, and that no other kind of row has in its list.
std::vector<char> find_outliers(const Adjacency& graph, const Context& context);

/// The graph in which each stray keeps one edge, so that no path between the layers of a sheet can
/// run through it. The graph is never split.
Adjacency with_strays_as_leaves(const Adjacency& graph, const Context& context);

}  // namespace lowdim
