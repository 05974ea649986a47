#pragma once

#include "base/adjacency.hpp"
#include "lowdim/neighbors.hpp"

// How many of its rows' neighbours a map keeps. All lists are nearest first.

namespace lowdim {

/// The share of the first `count` of `found` that are `known`.
double share_known(IdRange known, IdRange found, Index count);

/// For each row, the share of its `known` list that is among as many of its list `on_map`. A known
/// list counts only as far as the other goes.
Vector row_recall(const Adjacency& known, const Adjacency& on_map);

/// The same for the `probes` among the nodes of `graph`, whose places `map` indexes, with at most
/// `count` neighbours each.
Vector row_recall(const Adjacency& graph, const RowIds& probes, const NeighborIndex& map,
                  Index count, const Context& context);

}  // namespace lowdim
