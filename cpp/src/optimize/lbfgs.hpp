#pragma once

#include "optimize/history.hpp"

namespace lowdim {

using LossFunction = std::function<Loss(const VectorF& point, VectorF& gradient)>;

/// Moves `point` downhill by L-BFGS, for at most `limit` iterations and at least one entry in the
/// history. It has converged at a plateau, or when rounding leaves no step that lowers the loss.
Outcome lbfgs(const LossFunction& function, VectorF& point, Index limit, const Plateau& plateau,
              History& history);

}  // namespace lowdim
