#pragma once

#include "base/adjacency.hpp"
#include "lowdim/neighbors.hpp"

namespace lowdim {

/// The Levina-Bickel estimate from each row's distances to its neighbours, nearest first.
/// Infinite if every row's neighbours are equally far.
double likeliest_dimension(const Adjacency& graph);

/// The estimate for at most `n_samples` of the points, on that sample's own, coarser, scale.
double sampled_dimension(const Rows& points, Index n_samples, const Context& context);

}  // namespace lowdim
