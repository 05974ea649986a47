#pragma once

#include "base/adjacency.hpp"
#include "lowdim/neighbors.hpp"

namespace lowdim {

/// Requires `n_neighbors` valid entries for each of `size` rows.
void check_lists(const Neighbors& neighbors, Index size, Index n_neighbors);

/// A user's neighbour lists as a graph among the distinct rows; `firsts` is each row's first copy.
/// A list that copies have crowded down to half its length is left empty.
Adjacency given_graph(const Neighbors& neighbors, Index n_neighbors, const RowIds& firsts);

}  // namespace lowdim
