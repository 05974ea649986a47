#pragma once

#include "loss/map_loss.hpp"
#include "optimize/history.hpp"

namespace lowdim {

/// Moves `places` downhill on the loss divided by their number: at most `smacof_steps` steps of
/// half the gradient, and then L-BFGS.
///
/// For a stress with equal weights those first steps are SMACOF's. L-BFGS is faster, but its long
/// steps may leave the basin that SMACOF would stay in.
Outcome relax(MapLoss& loss, MatrixF& places, Index smacof_steps, const Plateau& plateau,
              History& history, const Context& context);

}  // namespace lowdim
