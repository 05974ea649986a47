#pragma once

#include "eigs/basis.hpp"
#include "lowdim/eigen_options.hpp"

namespace lowdim::eigs {

/// The inverse of a positive semi-definite matrix, away from the eigenvectors that are known.
class Inverse {
 public:
  virtual ~Inverse() = default;

  /// Applies it to rows that are orthogonal to the known vectors. The results need not be.
  /// Returns the relative error of a solve that fell short of its goal, and otherwise 0.
  virtual double apply(Matrix& vectors) = 0;

  /// Every value carries the error of the largest. This is the most by which that may exceed it.
  virtual double widest_range() const { return 1e7; }

  /// If it only stands in for the inverse: how many times larger a relative error in the matrix's
  /// eigenvalue is than that in this `value`.
  virtual double leverage(double /*value*/) const { return 1; }

  /// Whether to stop, given the largest Ritz value and the last that is kept beyond those wanted.
  virtual bool is_hopeless(double /*largest*/, double /*unwanted*/) { return false; }

  /// Tells it of further known eigenvectors.
  virtual void lock(const Matrix& /*vectors*/) {}

  /// The next block enters the wanted pairs with a weight of about their `residual`, so its solves
  /// may be that much coarser (Simoncini, 2005).
  virtual void relax(double /*residual*/) {}
};

/// Eigenpairs of an `Inverse`, the largest first.
struct RitzPairs {
  Vector values;
  Matrix vectors;    ///< Orthonormal rows.
  Vector residuals;  ///< Each relative to its value.
  Index n_iter = 0;
  double solve_error = 0;  ///< The largest that `Inverse::apply` returned.
  double resolution = 0;   ///< Values closer than this were not told apart.
};

/// Whether a matrix has enough rows for a search for `count` pairs.
bool suits_lanczos(Index size, Index count);

/// At least `count` leading pairs orthogonal to the unit row `known`, by block Lanczos with thick
/// restarts (Wu and Simon 2000). Further pairs are returned as far as they have come.
RitzPairs lanczos(Inverse& inverse, const Matrix& known, Index count, const EigenOptions& options,
                  const Context& context);

}  // namespace lowdim::eigs
