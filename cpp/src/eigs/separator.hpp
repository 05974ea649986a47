#pragma once

#include "base/adjacency.hpp"
#include "lowdim/context.hpp"

namespace lowdim::eigs {

enum class Side : char { low, high, between };

/// Sides of similar size for the rows of a symmetric pattern, with few rows between them and no
/// edge from low to high. Targets beyond the pattern's own rows are ignored.
std::vector<Side> bisect(const Adjacency& pattern, const Context& context);

}  // namespace lowdim::eigs
