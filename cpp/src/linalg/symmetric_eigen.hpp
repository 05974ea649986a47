#pragma once

#include "lowdim/types.hpp"

namespace lowdim {

struct Eigenpairs {
  Vector values;   ///< Falling.
  Matrix vectors;  ///< Orthonormal columns, one for each value.
};

/// All eigenpairs of a dense symmetric matrix, of which the lower triangle is read.
Eigenpairs symmetric_eigen(const Matrix& matrix);

}  // namespace lowdim
