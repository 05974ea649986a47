#pragma once

#include "spectral/charts.hpp"

namespace lowdim::spectral {

/// One map of all the rows. The solved charts are scaled and laid apart; anchors and their copies
/// take their solved places, and the atlas places the other rows among them.
Embedding join_charts(const Input& input, std::vector<Chart> charts, const Context& context);

}  // namespace lowdim::spectral
