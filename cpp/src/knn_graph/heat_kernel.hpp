#pragma once

#include "base/adjacency.hpp"

namespace lowdim {

/// `given`, or for 0 the distance within which nine rows in ten have all their neighbours.
double bandwidth_of(const Adjacency& graph, double given);

/// The edges of a graph of distances in both directions, weighing exp(-(length / bandwidth)^2).
Adjacency heat_kernel(const Adjacency& graph, double bandwidth, const Context& context);

Vector row_sums(const Adjacency& matrix);

}  // namespace lowdim
