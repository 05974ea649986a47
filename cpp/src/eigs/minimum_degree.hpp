#pragma once

#include "base/adjacency.hpp"
#include "lowdim/context.hpp"

namespace lowdim::eigs {

/// An order for the first `count` rows of a symmetric pattern without diagonal, by approximate
/// minimum degree (Amestoy, Davis and Duff 1996). The other rows are eliminated later, and only add
/// to the degrees.
RowIds minimum_degree_order(Adjacency pattern, Index count, const Context& context);

}  // namespace lowdim::eigs
