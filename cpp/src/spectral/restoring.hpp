#pragma once

#include "spectral/charts.hpp"

namespace lowdim::spectral {

/// Measures the layout of a solved chart. Where the plan says so, restores the lengths of its
/// `graph` of distances, and keeps the better of the two maps.
void check_and_restore(Chart& chart, const Yardstick& yardstick, const Adjacency& graph,
                       const Context& context);

}  // namespace lowdim::spectral
