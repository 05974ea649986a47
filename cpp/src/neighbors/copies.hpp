#pragma once

#include "base/adjacency.hpp"
#include "lowdim/neighbors.hpp"

namespace lowdim {

/// For each row, the first row that equals it.
RowIds first_copies(const Rows& rows, const Context& context);

/// One row of each set of equal rows. Their positions are the *nodes*.
struct DistinctRows {
  RowIds ids;                     ///< The first row of each node.
  RowIds nodes;                   ///< The node of each row.
  std::uint64_t fingerprint = 0;  ///< Of all the rows' values, in their order.
};

DistinctRows distinct_rows(const Rows& rows, const Context& context);

/// The rows that `firsts` maps to themselves.
RowIds own_firsts(const RowIds& firsts);

/// For each of the distinct `points`, the first of its near copies, or itself.
///
/// Near copies are a group of rows that is a hundred times smaller than the spacing of the rows
/// around it. They crowd out true neighbours just as copies do.
/// `graph` holds each point's neighbours, nearest first, with their distances.
RowIds first_near_copies(const Rows& points, const Adjacency& graph, const Context& context);

/// The same from distances alone, which show only the groups that are smaller than a list.
RowIds first_near_copies(const Adjacency& graph);

}  // namespace lowdim
