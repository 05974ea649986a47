#pragma once

#include "linalg/symmetric_eigen.hpp"
#include "lowdim/context.hpp"

namespace lowdim {

/// `symmetric_eigen` for a matrix that may be large enough to take seconds: it can be cancelled.
Eigenpairs large_symmetric_eigen(const Matrix& matrix, const Context& context);

}  // namespace lowdim
