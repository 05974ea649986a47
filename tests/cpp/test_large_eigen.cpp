#include "base/random.hpp"
#include "check.hpp"
#include "linalg/large_eigen.hpp"
#include "linalg/product.hpp"

using namespace lowdim;

TEST(large_eigenpairs_rebuild_their_matrix) {
  constexpr Index n = 301;
  const Matrix random = Random(0).matrix(n, n);
  const Matrix thin = random.leftCols(5);
  const Matrix identity = Matrix::Identity(n, n);
  for (const Matrix& matrix : {Matrix(random + random.transpose()),
                               Matrix(1e100 * product(thin, thin.transpose())), identity}) {
    const Eigenpairs pairs = large_symmetric_eigen(matrix, Context(2));
    const Matrix scaled = pairs.vectors * pairs.values.asDiagonal();
    CHECK_AT_MOST((product(scaled, pairs.vectors.transpose()) - matrix).norm() / matrix.norm(),
                  1e-13);
    CHECK_AT_MOST((product(pairs.vectors.transpose(), pairs.vectors) - identity).norm(), 1e-12);
    CHECK((pairs.values.head(n - 1).array() >= pairs.values.tail(n - 1).array()).all());
  }
}
