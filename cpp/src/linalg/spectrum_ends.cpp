#include "linalg/spectrum_ends.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "linalg/large_eigen.hpp"
#include "linalg/product.hpp"

namespace lowdim {
namespace {

constexpr Index kHeldBlocks = 10;
constexpr Index kKeptBlocks = 4;
/// As a share of the largest value. A vector's error is its residual over the gap to the next.
constexpr double kEndsResidual = 1e-9;

/// a * b for a `b` of long rows, whose columns the threads share.
template <class A, class B>
Matrix combined(const A& a, const B& b, const Context& context) {
  Matrix c(a.rows(), b.cols());
  context.parallel_for(b.cols(), 512, [&](Index begin, Index end) {
    multiply(a, b.middleCols(begin, end - begin), c.middleCols(begin, end - begin));
  });
  return c;
}

/// Makes the rows of `block` orthonormal, and orthogonal to those of `basis` and to the constant.
void orthonormalize(Matrix& block, const Eigen::Ref<const Matrix>& basis, Random& random,
                    const Context& context) {
  for (int round = 0, n_rounds = 2; round < n_rounds; ++round) {
    const Vector before = block.rowwise().norm();
    block.colwise() -= Vector(block.rowwise().mean());
    if (basis.rows() > 0) {
      block -= combined(product(basis, block.transpose(), context).transpose(), basis, context);
    }
    for (Index row = 0; row < block.rows(); ++row) {
      context.poll();
      for (Index at = 0; at < row; ++at) {
        block.row(row) -= block.row(at).dot(block.row(row)) * block.row(at);
      }
      if (!(block.row(row).norm() > 1e-7 * before[row])) {
        block.row(row) = random.matrix(1, block.cols());
        n_rounds = round + 3;
      }
      block.row(row).normalize();
    }
  }
}

/// `count` of `size` eigenpairs in falling order: the first ones, and the last `n_lowest`.
RowIds both_ends(Index size, Index count, Index n_lowest) {
  RowIds ids(count);
  for (Index at = 0; at < count; ++at) {
    ids[at] = static_cast<RowId>(at < count - n_lowest ? at : size - count + at);
  }
  return ids;
}

}  // namespace

SpectrumEnds spectrum_ends(const CentredProduct& apply, Index size, const EndsWanted& wanted,
                           const RowVector& guess, const Context& context) {
  const Index width = wanted.width;
  const Index n_lowest = wanted.lowest_tol > 0 ? (wanted.n_largest > 0 ? 3 : width / 2) : 0;
  Matrix basis(kHeldBlocks * width, size);
  Matrix images(basis.rows(), size);
  Matrix projected = Matrix::Zero(basis.rows(), basis.rows());
  Random random(0);
  Matrix block = random.matrix(width, size);
  if (guess.size() > 0) block.row(0) = guess;
  SpectrumEnds ends;
  for (Index held = 0;;) {
    orthonormalize(block, basis.topRows(held), random, context);
    basis.middleRows(held, width) = block;
    images.middleRows(held, width) = apply(block);
    projected.block(held, 0, width, held + width) =
        product(basis.topRows(held + width), images.middleRows(held, width).transpose(), context)
            .transpose();
    held += width;
    const Eigenpairs ritz = large_symmetric_eigen(
        projected.topLeftCorner(held, held).selfadjointView<Eigen::Lower>(), context);

    // The residuals of any `width` Ritz pairs span the next block of Lanczos.
    const RowIds chosen = both_ends(held, width, n_lowest);
    const Matrix turn = ritz.vectors(Eigen::indexing::all, chosen).transpose();
    const Vector values = ritz.values(chosen);
    const Matrix vectors = combined(turn, basis.topRows(held), context);
    block = combined(turn, images.topRows(held), context) - values.asDiagonal() * vectors;
    const Vector residuals = block.rowwise().norm() / ritz.values.cwiseAbs().maxCoeff();
    ends.converged = held > width &&
                     (residuals.head(wanted.n_exact).array() <= kEndsResidual).all() &&
                     (n_lowest == 0 || residuals[width - 1] <= wanted.lowest_tol);
    if (++ends.n_iter >= wanted.max_iter || ends.converged) {
      ends.values = values.head(wanted.n_largest);
      ends.vectors = vectors.topRows(wanted.n_largest);
      ends.lowest = n_lowest > 0 ? values[width - 1] : 0;
      ends.lowest_vector = vectors.row(width - 1);
      return ends;
    }
    if (held < basis.rows()) continue;
    const RowIds kept = both_ends(held, kKeptBlocks * width, kKeptBlocks * n_lowest);
    const Matrix restart = ritz.vectors(Eigen::indexing::all, kept).transpose();
    held = restart.rows();
    basis.topRows(held) = combined(restart, basis, context);
    images.topRows(held) = combined(restart, images, context);
    projected.topLeftCorner(held, held) = Vector(ritz.values(kept)).asDiagonal();
  }
}

SpectrumEnds spectrum_ends(const Matrix& matrix, Index n_largest, const Context& context) {
  const Eigenpairs all = large_symmetric_eigen(matrix, context);
  const Index size = matrix.rows();
  const Index count = std::min(n_largest, size);
  SpectrumEnds ends{Vector::Zero(n_largest),
                    Matrix::Zero(n_largest, size),
                    all.values[size - 1],
                    all.vectors.col(size - 1),
                    1,
                    true};
  ends.values.head(count) = all.values.head(count);
  ends.vectors.topRows(count) = all.vectors.leftCols(count).transpose();
  return ends;
}

}  // namespace lowdim
