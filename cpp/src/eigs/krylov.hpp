#pragma once

#include <limits>

#include "eigs/coarse.hpp"
#include "eigs/incomplete.hpp"

// Solves by products alone. Each replaces the right-hand sides `x` by the solutions, and returns 0
// if all reached the relative residual `goal`, or else the largest that is left.

namespace lowdim::eigs {

/// The work that solves may take, counted in matrix entries times four vectors and not in seconds,
/// so that results repeat.
struct WorkLimit {
  /// What a solve throws to go past it.
  struct Reached {};

  /// Adds a step of a solve that has taken `of_solve` so far.
  void spend(double step, double of_solve);

  /// That the rest of a search may be expected to take.
  double total = std::numeric_limits<double>::infinity();
  /// That a search is expected to take, each as long as the present one.
  double n_solves = 1;
  /// If `total` is a guess, this gives the true figure once that is reached.
  std::function<double()> revised{};
  double spent = 0;
};

/// Of a product, and of the sweeps over the vectors that go with it.
double product_work(const Adjacency& matrix);

/// (A + 1 1^T / size) x = b or its transpose, for A = I - W, by BiCGSTAB (van der Vorst 1992).
class RootSolver {
 public:
  RootSolver(const Adjacency& matrix, const Context& context);

  double solve(bool transpose, Quads& given, double goal, WorkLimit& limit) const;

 private:
  /// Writes the preconditioned `x` to `out`, and returns the mean of that. It works in `rest`.
  Quad precondition(bool transpose, const Quads& x, Quads& out, Quads& rest) const;

  const Context& context_;
  RowIds order_;  // Of the rows in the members below.
  Adjacency matrix_;
  Adjacency turned_;
  std::optional<CoarseCorrection> coarse_;
  std::optional<IncompleteFactors> fine_;
};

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
