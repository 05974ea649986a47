#pragma once

#include "nndp/objective.hpp"
#include "nndp/plan.hpp"
#include "optimize/history.hpp"

namespace lowdim::nndp {

/// Moves `weights` downhill on the objective.
Outcome train(const Objective& objective, const ExamplePool& pool, const Schedule& schedule,
              VectorF& weights, History& history, const Context& context);

}  // namespace lowdim::nndp
