#pragma once

#include <limits>

#include "base/adjacency.hpp"
#include "lowdim/context.hpp"

namespace lowdim::eigs {

/// The edges of `matrix` in both directions, without the diagonal and without values.
Adjacency pattern_of(const Adjacency& matrix, bool symmetric, const Context& context);

/// An order of elimination that keeps the factors of a pattern sparse, by approximate minimum
/// degree (Amestoy, Davis and Duff 1996). It is empty if the Cholesky factor would plainly need
/// more than `most_products`.
RowIds fill_reducing_order(const Adjacency& pattern, const Context& context,
                           double most_products = std::numeric_limits<double>::infinity());

}  // namespace lowdim::eigs
