#pragma once

#include "lowdim/types.hpp"

namespace lowdim {

enum class EigenSolver {
  automatic,  ///< Iterates for as long as that promises to take less than the factors would.
  direct,     ///< A sparse factorisation: quick on sheets of low dimension, large on others.
  iterative,  ///< Products with the matrix alone: little memory, and slow on large thin sheets.
};

struct EigenOptions {
  EigenSolver eigen_solver = EigenSolver::automatic;
  /// The largest residual of an eigenpair, relative to its eigenvalue. Lowering it costs steps.
  double tol = 1e-6;
  /// The most Lanczos steps. A solver that runs out returns its best pairs as not converged.
  Index max_iter = 300;
};

}  // namespace lowdim
