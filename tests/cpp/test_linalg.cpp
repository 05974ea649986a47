#include "base/random.hpp"
#include "check.hpp"
#include "linalg/classical_scaling.hpp"
#include "linalg/principal_axes.hpp"
#include "linalg/product.hpp"

using namespace lowdim;

TEST(products_match_eigen_at_every_edge_size) {
  Random random(1);
  for (const Index rows : {1, 5, 13, 270}) {
    for (const Index cols : {1, 2, 8, 17, 40}) {
      for (const Index depth : {1, 9, 300}) {
        const Matrix a = random.matrix(rows, depth);
        const Matrix b = random.matrix(depth, cols);
        const Matrix expected = a.lazyProduct(b);
        CHECK_AT_MOST((product(a, b, Context(2)) - expected).norm(), 1e-11);

        const MatrixF a_turned = a.transpose().cast<float>();
        const MatrixF b_turned = b.transpose().cast<float>();
        MatrixF sum = expected.cast<float>();
        multiply(a_turned.transpose(), b_turned.transpose(), sum, Into::add);
        CHECK_AT_MOST((sum.cast<double>() - 2 * expected).cwiseAbs().maxCoeff(), 1e-4);
      }
    }
  }
}

TEST(a_row_of_a_product_does_not_depend_on_the_others) {
  Random random(2);
  const MatrixF a = random.matrix(21, 300).cast<float>();
  const MatrixF b = random.matrix(300, 19).cast<float>();
  const MatrixF all = product(a, b);
  for (Index row = 0; row < a.rows(); ++row)
    CHECK(product(a.middleRows(row, 1), b) == all.row(row));
}

TEST(classical_scaling_says_whether_it_converged) {
  Matrix points = Random(4).matrix(300, 40);
  points.rowwise() -= RowVector(points.colwise().mean());
  const Matrix squares = Matrix::NullaryExpr(
      300, 300, [&](Index a, Index b) { return (points.row(a) - points.row(b)).squaredNorm(); });
  const Triangulation scaling = classical_scaling(squares, 2, Context(2));
  const Vector exact = symmetric_eigen(product(points.transpose(), points)).values.head(2);
  CHECK(scaling.converged);
  CHECK_AT_MOST((scaling.eigenvalues - exact).norm(), 1e-9);
  CHECK(!classical_scaling(squares, 2, Context(2), 2).converged);
}

TEST(principal_axes_of_wide_rows_of_low_rank_are_exact) {
  Random random(3);
  const Matrix rows = product(random.matrix(200, 5), random.matrix(5, 150));
  const Eigenpairs axes = principal_axes(rows, 8, Context(2));
  const Eigenpairs exact = symmetric_eigen(product(rows.transpose(), rows) / 200);
  CHECK(axes.values.size() == 5);
  CHECK_AT_MOST((axes.values - exact.values.head(5)).norm(), 1e-10);
  CHECK_AT_MOST((product(axes.vectors.transpose(), axes.vectors) - Matrix::Identity(5, 5)).norm(),
                1e-12);
}
