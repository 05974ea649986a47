#pragma once

#include "spectral/doubts.hpp"

namespace lowdim::spectral {

/// What a method says about its solved charts.
struct Joining {
  const char* objective = "";  ///< What they minimise, for the summary of the plan.
  Advice advice{};
  bool has_unit_variance = false;              ///< Otherwise they keep the method's units.
  std::optional<Index> placement_dimension{};  ///< As `AtlasParts::dimension`.
  double placement_reg = 0;                    ///< As `AtlasParts::reg`.
};

/// How the neighbours were found, for the summary of the plan.
std::string search_name(const StableIndex& index, const Request& request, const Context& context);

/// One map of all the rows. The solved charts are scaled and laid apart; anchors and their copies
/// take their solved places, and the atlas places the other rows among them.
Embedding join_charts(const Input& input, std::vector<Chart> charts, const Joining& joining,
                      const Context& context);

}  // namespace lowdim::spectral
