#pragma once

#include "spectral/charts.hpp"

namespace lowdim::spectral {

/// A warning if the map is a spike or keeps too few neighbours, with what to try; else nothing.
std::string doubt_of_map(const Matrix& places, const Verdict& verdict, const Geometry& geometry,
                         const Request& request, const Context& context);

/// Reasons to doubt the map of these solved charts, each with what to try.
std::vector<std::string> doubts(const std::vector<Chart>& charts, const Request& request,
                                const Context& context);

}  // namespace lowdim::spectral
