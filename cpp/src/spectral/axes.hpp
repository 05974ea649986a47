#pragma once

#include "base/adjacency.hpp"

// An eigensolver leaves the signs of its vectors open, and the turn among those of one eigenvalue.
// Both are settled from the map and the order of its rows, so equal problems give equal arrays.

namespace lowdim::spectral {

/// Turns each group of axes whose `eigenvalues` agree, to `noise` or to five digits, so that the
/// axis that changes least along the edges of `graph` comes first.
void smoothest_first(Matrix& places, const Vector& eigenvalues, double noise,
                     const Adjacency& graph);

/// Points each axis towards its longer tail or, if it is symmetric, its first large value.
void settle_signs(Matrix& places);

/// Flips rows of `vectors` until neighbours in `graph` point the same way. It passes first along
/// the edges whose ends have the largest products.
void align_signs(Matrix& vectors, const Adjacency& graph, const Context& context);

/// Gives each axis mean 0 and variance 1 under `masses`, which sum to one.
void standardize(Matrix& places, const Vector& masses);

}  // namespace lowdim::spectral
