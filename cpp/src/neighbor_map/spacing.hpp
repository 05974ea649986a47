#pragma once

#include "base/adjacency.hpp"
#include "lowdim/distance.hpp"

// How far rows are from their neighbours, against what is usual there. A node's *spacing* is its
// mean distance to its neighbours.

namespace lowdim::neighbor_map {

Vector spacings_of(const Adjacency& lists, const Context& context);

/// A distance over the median spacing of the nodes `near`, both taken as lengths.
double remoteness(double distance, IdRange near, const Vector& spacings, Metric metric);

/// The remoteness of the first neighbour that 1% of ordinary `lists` exceed.
double novelty_unit(const Adjacency& lists, const Vector& spacings, Metric metric,
                    const Context& context);

}  // namespace lowdim::neighbor_map
