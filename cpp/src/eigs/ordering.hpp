#pragma once

#include "base/adjacency.hpp"
#include "lowdim/context.hpp"

namespace lowdim::eigs {

/// The edges of `matrix` in both directions, without the diagonal and without values.
Adjacency pattern_of(const Adjacency& matrix, bool symmetric, const Context& context);

/// A rough lower bound of the products in a Cholesky factorisation, found without ordering.
double least_products(const Adjacency& pattern, const Context& context);

/// An order of elimination that keeps the factors of a pattern sparse, by approximate minimum
/// degree (Amestoy, Davis and Duff 1996). It is empty if the pattern has too many entries.
RowIds fill_reducing_order(const Adjacency& pattern, const Context& context);

}  // namespace lowdim::eigs
