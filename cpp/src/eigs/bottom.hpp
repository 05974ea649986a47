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

/// Gives the `count` smallest eigenpairs of one matrix. Further calls use the same factors.
/// The context from which it was made must outlive it.
using Bottom = std::function<Spectrum(Index count)>;

/// Of (I - W)^T (I - W), after the constant vector.
/// Each row of `weights` sums to one and leaves out its own row; its graph has one closed class.
Bottom bottom_of_weights(const Adjacency& weights, const EigenOptions& options,
                         const Context& context);

/// Of a positive semi-definite `matrix`, after `null_vector`.
/// Both triangles and the diagonal are stored, each entry once, and the graph is connected.
Bottom bottom_of_symmetric(Adjacency matrix, const Vector& null_vector, const EigenOptions& options,
                           const Context& context);

}  // namespace lowdim
