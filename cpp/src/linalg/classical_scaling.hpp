#pragma once

#include "lowdim/context.hpp"

namespace lowdim {

/// Classical scaling through landmarks (de Silva and Tenenbaum, 2004). An item whose squared
/// distances to the landmarks are s lies at (s - mean)^T axes.
struct Triangulation {
  Vector mean;
  Matrix axes;         ///< Columns of zeros where the distances support no further axis.
  Vector eigenvalues;  ///< The landmarks' sum of squares along each axis.
  bool converged = true;
};

/// From the symmetric table of `squares` among the landmarks.
Triangulation classical_scaling(Matrix squares, Index n_components, const Context& context,
                                Index max_iter = 300);

struct LandmarkMap {
  Matrix places;
  Vector eigenvalues;  ///< As in `Triangulation`.
  bool converged = true;
};

/// Places all items from their `distances` (columns) to the `landmarks` among them (rows).
template <class Scalar>
LandmarkMap landmark_scaling(const RowMajor<Scalar>& distances, const RowIds& landmarks,
                             Index n_components, const Context& context);

}  // namespace lowdim
