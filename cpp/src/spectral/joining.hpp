#pragma once

#include "spectral/charts.hpp"

namespace lowdim::spectral {

/// How the neighbours were found, for the summary of the plan.
std::string search_name(const StableIndex& index, const Request& request, const Context& context);

/// One map of all the rows. The solved charts are scaled and laid apart; anchors and their copies
/// take their solved places, and the atlas places the other rows among them.
Embedding join_charts(const Input& input, std::vector<Chart> charts, const Context& context);

}  // namespace lowdim::spectral
