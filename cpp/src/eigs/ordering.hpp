#pragma once

#include "base/adjacency.hpp"
#include "lowdim/context.hpp"

namespace lowdim::eigs {

/// An order of elimination that keeps the factors of a symmetric pattern sparse.
RowIds fill_reducing_order(const Adjacency& pattern, const Context& context);

}  // namespace lowdim::eigs
