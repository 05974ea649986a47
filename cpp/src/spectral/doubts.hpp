#pragma once

#include "spectral/charts.hpp"

namespace lowdim::spectral {

/// Reasons to doubt the map of these solved charts, each with what to try.
std::vector<std::string> doubts(const std::vector<Chart>& charts, const Request& request,
                                const Context& context);

}  // namespace lowdim::spectral
