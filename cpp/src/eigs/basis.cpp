#include "eigs/basis.hpp"

#include "base/ordered_sum.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/long_rows.hpp"
#include "linalg/symmetric_eigen.hpp"

namespace lowdim::eigs {
namespace {

constexpr Index kColumnChunk = 2048;

kernels::RowSet<const double> inputs(const Vectors& rows, Index first_column = 0) {
  return {rows.data() + first_column, rows.rows(), rows.rowStride()};
}

void add_combinations(const Matrix& coefficients, const Vectors& vectors, Index begin, Index end,
                      Matrix& out) {
  kernels::active<kernels::LongRows>().add_combinations(
      inputs(coefficients), inputs(vectors, begin), end - begin,
      {out.data() + begin, out.rows(), out.cols()});
}

}  // namespace

Matrix inner_products(const Vectors& a, const Vectors& b, const Context& context) {
  const auto term = [&](Index begin, Index end) {
    Matrix dots(a.rows(), b.rows());
    kernels::active<kernels::LongRows>().dots(inputs(a, begin), inputs(b, begin), end - begin,
                                              {dots.data(), dots.rows(), dots.cols()});
    return dots;
  };
  return ordered_sum<Matrix>(a.cols(), kColumnChunk, Matrix::Zero(a.rows(), b.rows()), term,
                             context);
}

Matrix combinations(const Matrix& coefficients, const Vectors& vectors, const Context& context) {
  Matrix out(coefficients.rows(), vectors.cols());
  context.parallel_for(out.cols(), kColumnChunk, [&](Index begin, Index end) {
    out.middleCols(begin, end - begin).setZero();
    add_combinations(coefficients, vectors, begin, end, out);
  });
  return out;
}

Matrix project_out(const Vectors& basis, Matrix& vectors, const Context& context) {
  const Matrix negated = -inner_products(basis, vectors, context).transpose();
  context.parallel_for(vectors.cols(), kColumnChunk, [&](Index begin, Index end) {
    add_combinations(negated, basis, begin, end, vectors);
  });
  return -negated;
}

void copy_rows(const Vectors& from, Eigen::Ref<Matrix> to, const Context& context) {
  context.parallel_for(from.cols(), kColumnChunk, [&](Index begin, Index end) {
    to.middleCols(begin, end - begin) = from.middleCols(begin, end - begin);
  });
}

// Stathopoulos and Wu (2002): each round whitens the vectors by their Gram matrix.
void orthonormalize(const Vectors& basis, Matrix& vectors, Random& random, const Context& context) {
  for (int round = 0; round < 12; ++round) {
    const Matrix removed = project_out(basis, vectors, context);
    const Matrix gram = inner_products(vectors, vectors, context);
    Index shortest = 0;
    if (gram.diagonal().minCoeff(&shortest) < 1e-280) {
      vectors.row(shortest) = random.matrix(1, vectors.cols());
      continue;
    }
    const Vector scales = gram.diagonal().cwiseSqrt().cwiseInverse();
    const Eigenpairs axes = symmetric_eigen(scales.asDiagonal() * gram * scales.asDiagonal());
    const Vector stretch = axes.values.cwiseMax(1e-15).cwiseSqrt().cwiseInverse();
    vectors = combinations(stretch.asDiagonal() * axes.vectors.transpose() * scales.asDiagonal(),
                           vectors, context);
    // Rounding errors grow by what the two steps have cancelled.
    const double cancelled = 1 + (scales.asDiagonal() * removed).squaredNorm();
    if (cancelled < 100 * axes.values.minCoeff()) return;
  }
}

}  // namespace lowdim::eigs
