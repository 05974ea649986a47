#pragma once

#include "base/adjacency.hpp"
#include "lowdim/context.hpp"
#include "lowdim/eigen_options.hpp"

namespace lowdim {

/// The smallest eigenpairs of a matrix, without its known null vector.
struct Spectrum {
  Vector values;        ///< Rising.
  Matrix vectors;       ///< Orthonormal columns, orthogonal to the null vector; of any sign.
  double residual = 0;  ///< The largest of the pairs', on the scale of `EigenOptions::tol`.
  bool converged = true;
  Index n_iter = 0;
  EigenSolver solver = EigenSolver::direct;  ///< The one that was used.
};

/// The `count` smallest eigenpairs of (I - W)^T (I - W) after the constant vector.
/// Each row of `weights` sums to one and leaves out its own row; its graph has one closed class.
Spectrum bottom_of_weights(const Adjacency& weights, Index count, const EigenOptions& options,
                           const Context& context);

/// The `count` smallest eigenpairs of a positive semi-definite `matrix` after `null_vector`.
/// Both triangles and the diagonal are stored, each entry once, and the graph is connected.
Spectrum bottom_of_symmetric(Adjacency matrix, const Vector& null_vector, Index count,
                             const EigenOptions& options, const Context& context);

}  // namespace lowdim
