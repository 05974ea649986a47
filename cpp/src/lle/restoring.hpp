#pragma once

#include "lle/plan.hpp"

namespace lowdim::lle {

/// Where the plan says so, makes a map from the paths through the `graph` of distances.
/// If that replaces the chart's measured layout, returns its stress.
std::optional<double> restore_lengths(Chart& chart, const ChartPlan& plan,
                                      const Yardstick& yardstick, const Adjacency& graph,
                                      const Context& context);

}  // namespace lowdim::lle
