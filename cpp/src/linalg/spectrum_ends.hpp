#pragma once

#include "lowdim/context.hpp"

namespace lowdim {

/// The products of a symmetric matrix with rows whose mean is 0, which have that mean too.
using CentredProduct = std::function<Matrix(const Matrix&)>;

struct EndsWanted {
  Index n_largest = 0;
  /// Of those, how many must converge; the others come as far as they have by then.
  Index n_exact = 0;
  /// The residual of the lowest pair, as a share of the largest value. At 0 it is not sought.
  double lowest_tol = 0;
  Index width = 0;
  Index max_iter = 0;
};

struct SpectrumEnds {
  Vector values;   ///< The largest, falling.
  Matrix vectors;  ///< Their orthonormal rows.
  double lowest = 0;
  RowVector lowest_vector;
  Index n_iter = 0;
  bool converged = true;
};

/// By block Lanczos with thick restarts, which holds ten blocks of `width` vectors. The matrix must
/// have more rows than that. A `guess`, unless empty, joins the first block.
SpectrumEnds spectrum_ends(const CentredProduct& apply, Index size, const EndsWanted& wanted,
                           const RowVector& guess, const Context& context);

/// From all eigenpairs of a matrix. Beyond its size, values and vectors are zero.
SpectrumEnds spectrum_ends(const Matrix& matrix, Index n_largest, const Context& context);

}  // namespace lowdim
