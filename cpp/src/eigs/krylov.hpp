#pragma once

#include <limits>

#include "eigs/quads.hpp"

// Solves by products alone. Each replaces the right-hand sides `x` by the solutions, and returns 0
// if all reached the relative residual `goal`, or else the largest that is left.

namespace lowdim::eigs {

/// The work that solves may take, counted in matrix entries times four vectors and not in seconds,
/// so that results repeat.
struct WorkLimit {
  /// What a solve throws to go past it.
  struct Reached {};

  double total = std::numeric_limits<double>::infinity();
  double each_solve = std::numeric_limits<double>::infinity();
  double spent = 0;
};

/// (matrix + 1 1^T / size) x = b, by BiCGSTAB (van der Vorst 1992).
double bicgstab(const Adjacency& matrix, Quads& x, double goal, WorkLimit& limit,
                const Context& context);

/// The positive definite matrix outer * inner + shift * I. Without `inner` it is outer + shift * I.
struct Definite {
  const Adjacency* outer;
  const Adjacency* inner;
  double shift;
  Vector diagonal;
};

/// matrix x = b, by conjugate gradients with the diagonal as preconditioner.
double conjugate_gradients(const Definite& matrix, Quads& x, double goal, WorkLimit& limit,
                           const Context& context);

}  // namespace lowdim::eigs
