#pragma once

#include "base/adjacency.hpp"
#include "eigs/elimination.hpp"
#include "eigs/krylov.hpp"
#include "eigs/lanczos.hpp"

namespace lowdim::eigs {

/// A positive semi-definite matrix M with a known null vector.
struct Problem {
  Adjacency matrix;  ///< M; or, if `squared`, the A of M = A^T A, whose null vector is constant.
  bool squared;
  Matrix null_vector;  ///< One row of length 1.

  Index size() const { return matrix.size(); }

  /// M's.
  Vector diagonal() const;

  /// The eigenvalues below this are zero, to within the rounding of the matrix.
  double noise() const;

  /// v^T M v for each row v.
  Vector energies(const Matrix& vectors, const Context& context) const;

  /// Changes the diagonal of M so that the null vector is exact. Errors in the entries then act on
  /// differences between neighbours alone, and so hardly move the smooth eigenvectors.
  void fit_diagonal(const Context& context);

  /// Makes row `order[i]` row i.
  void renumber(const RowIds& order, const Context& context);
};

/// Pairs of M itself, the smallest first. The values that the search arrived at are kept, so that
/// they can be checked against the matrix.
RitzPairs solve_densely(const Problem& problem, Index count, const Context& context);
RitzPairs solve_iteratively(const Problem& problem, Index count, const EigenOptions& options,
                            WorkLimit& limit, const Context& context);

/// The same for any `count`, from factors that it keeps. The other arguments must outlive it.
using Search = std::function<RitzPairs(Index count)>;
Search factored_search(const Problem& problem, const Elimination& elimination,
                       const EigenOptions& options, const Context& context);

}  // namespace lowdim::eigs
