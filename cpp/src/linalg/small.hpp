#pragma once

#include "lowdim/types.hpp"

// Factorisations that run once for each row of the data, on matrices of a few rows.

namespace lowdim {

/// As `symmetric_eigen`, into arrays that are used again. Both triangles of `matrix` are read.
void small_eigen(const Matrix& matrix, Vector& values, Matrix& vectors);

/// Replaces `right` by the solution for a positive definite `matrix`, which is overwritten.
void small_solve(Matrix& matrix, double* right);

}  // namespace lowdim
