#pragma once

#include "nndp/adam.hpp"

namespace lowdim::nndp {

/// How to train, with nothing left to choose.
struct Plan {
  NndpSolver solver = NndpSolver::lbfgs;
  /// Unset, it falls to 0.
  std::optional<double> alpha = 0;
  Index max_iter = 0;
  double tol = 0;
  Index batch_size = 0;
  /// Adam holds this rate for `least_hold` steps, and then as long as the loss falls. It takes as
  /// many steps again to bring the rate down to zero.
  double rate = 0;
  Index least_hold = 0;
  std::uint64_t seed = 0;
};

/// The options, with what they leave open chosen for `n_rows` rows.
Plan plan_training(const NndpOptions& options, const Goal& goal, Index n_rows);

/// The solver that `options` ask for, or that suits `n_rows` rows.
NndpSolver choose_solver(const NndpOptions& options, Index n_rows);

/// Trains `weights` for the goal.
Outcome train(const Goal& goal, const Supply& supply, const Plan& plan, VectorF& weights,
              History& history, const Context& context);

/// The start, of `n_starts`, whose `trial` ends with the lowest loss. Small trials share the
/// threads, and large ones take them in turn.
Index best_start(Index n_starts, Index n_rows, const std::function<double(Index)>& trial,
                 const Context& context);

/// Throws std::invalid_argument for options out of range.
void check_options(const NndpOptions& options);

}  // namespace lowdim::nndp
