#pragma once

#include "neighbors/copies.hpp"

// A graph from elsewhere, from its check to its lists among the rows of a fit. In each function,
// node i of `lists` is row `ids[i]` of `rows`.

namespace lowdim {

struct GivenLists {
  Adjacency lists;
  bool were_distances;
};

/// The rows of a square matrix as lists of other rows, nearest first. Similarities s become the
/// distances sqrt(1 + log(largest / s)). Refuses what is no graph of neighbours.
GivenLists given_lists(Adjacency matrix, const Context& context);

Index median_length(const Adjacency& lists);

/// Lists among the nodes `from` as lists among the nodes `to`, each being that of its first row.
/// One that copies have crowded down to half its length is left empty.
Adjacency among_distinct(const Adjacency& lists, const DistinctRows& from, const DistinctRows& to,
                         const Context& context);

/// Refuses lists whose edges are no shorter in `rows` than random pairs are.
void require_fresh(const Adjacency& lists, const Rows& rows, Metric metric, const RowIds& ids,
                   const Context& context);

/// Each empty list gets its `count` nearest in `rows`.
Adjacency with_lists_searched(const Adjacency& lists, const Rows& rows, Metric metric,
                              const RowIds& ids, Index count, const Context& context);

/// Each empty list gets the nodes that list it. Refuses a node that has no edge either way.
Adjacency with_lists_reversed(const Adjacency& lists, const Context& context);

/// The first `count` of each list with their lengths in `rows`, which also settle ties and give
/// the new order. Unknown pairs of a table are left out.
Adjacency measured_lists(const Adjacency& lists, const Rows& rows, Metric metric, const RowIds& ids,
                         Index count, const Context& context);

}  // namespace lowdim
