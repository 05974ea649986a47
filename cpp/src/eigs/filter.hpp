#pragma once

#include <optional>

#include "eigs/problem.hpp"

namespace lowdim::eigs {

/// The smallest pairs of a graph's Laplacian, by Lanczos on a Chebyshev polynomial of it (Zhou and
/// Saad 2007). That takes about as many products as one solve with the matrix would.
/// Gives nothing if they do not converge, as values too near 0 cannot.
std::optional<RitzPairs> solve_by_filter(const Problem& problem, Index count,
                                         const EigenOptions& options, WorkLimit& limit,
                                         const Context& context);

}  // namespace lowdim::eigs
