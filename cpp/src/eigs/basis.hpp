#pragma once

#include "base/random.hpp"
#include "lowdim/context.hpp"

// A few long vectors, each a row of a matrix.

namespace lowdim::eigs {

using Vectors = Eigen::Ref<const Matrix>;

/// a * b^T.
Matrix inner_products(const Vectors& a, const Vectors& b, const Context& context);

/// coefficients * vectors.
Matrix combinations(const Matrix& coefficients, const Vectors& vectors, const Context& context);

/// Takes from `vectors` their parts along the orthonormal `basis`, and returns vectors * basis^T.
Matrix project_out(const Vectors& basis, Matrix& vectors, const Context& context);

void copy_rows(const Vectors& from, Eigen::Ref<Matrix> to, const Context& context);

/// Makes `vectors` orthonormal and orthogonal to `basis`, so that both together span what they
/// did. Random directions make up for a lack of rank.
void orthonormalize(const Vectors& basis, Matrix& vectors, Random& random, const Context& context);

}  // namespace lowdim::eigs
