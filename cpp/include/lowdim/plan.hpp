#pragma once

#include <string>
#include <utility>
#include <variant>

#include "lowdim/types.hpp"

namespace lowdim {

/// What a fit chose and ran, by name and for people to read. Python shows it as `plan_`.
using PlanSummary =
    std::vector<std::pair<std::string, std::variant<bool, Index, double, std::string>>>;

}  // namespace lowdim
