#pragma once

#include "base/adjacency.hpp"
#include "lowdim/distance.hpp"

namespace lowdim::neighbor_map {

/// Whether the rows `ids` can be told from a single cloud without groups, in which a map's islands
/// would mean nothing. `lists` hold true neighbours of some of them, with their distances, and
/// `recall` is that of the map.
bool has_structure(const Rows& rows, Metric metric, const RowIds& ids, const Adjacency& lists,
                   double recall, const Context& context);

}  // namespace lowdim::neighbor_map
