#pragma once

#include "lle/plan.hpp"

namespace lowdim::lle {

/// Solved charts, and what they were made from.
struct Attempt {
  Input input;
  std::vector<Chart> charts;
  Objective objective{};  ///< Of the largest chart.
  Verdict verdict{};      ///< The fidelity of all the charts, and the stress of the largest.
};

/// One pass through the paper's last three steps.
Attempt solve(Input input, const LleOptions& options, const Context& context);

/// The best of `first` and of the further passes that a poor map calls for.
Attempt with_retries(Attempt first, const LleOptions& options, const Context& context);

}  // namespace lowdim::lle
