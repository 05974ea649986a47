#pragma once

#include "base/adjacency.hpp"
#include "lowdim/context.hpp"

namespace lowdim::eigs {

/// The shape of the Cholesky factor of a symmetric pattern, found without forming it.
struct Elimination {
  RowIds order;    ///< The rows in turn. Those below are numbered by their turn.
  RowIds parents;  ///< The elimination tree, in which each subtree is a run; -1 at a root.
  RowIds counts;   ///< The entries below the diagonal in each column.

  double n_entries() const;
  double n_products() const;
};

/// Eliminates with the same fill as `order`.
Elimination eliminate(const Adjacency& pattern, const RowIds& order, const Context& context);

/// A run of rows that are eliminated together, as one dense matrix.
struct Front {
  RowId first = 0;
  RowId size = 0;
  RowIds children;
  RowIds rows;  ///< Its own, then the later ones that they touch; rising.

  Index height() const { return static_cast<Index>(rows.size()); }
};

/// Children come before their parents. Each has room for its rows, which an `Assembler` lists.
std::vector<Front> fronts_of(const Elimination& elimination);

}  // namespace lowdim::eigs
