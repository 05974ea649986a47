#include "linalg/classical_scaling.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "linalg/product.hpp"

namespace lowdim {
namespace {

constexpr Index kKrylovBlocks = 6;
constexpr int kMostRestarts = 50;

/// Makes the rows from `first` up to `end` orthonormal to each other and to those before.
void orthonormalize_rows(Matrix& basis, Index first, Index end, Random& random) {
  for (Index row = first; row < end;) {
    const double before = basis.row(row).norm();
    for (Index at = 0; at < 2 * row; ++at) {
      basis.row(row) -= basis.row(at % row).dot(basis.row(row)) * basis.row(at % row);
    }
    if (basis.row(row).norm() > 1e-13 * before) {
      basis.row(row++).normalize();
    } else {
      basis.row(row) = random.matrix(1, basis.cols());
    }
  }
}

/// The largest eigenpairs of a dense symmetric matrix, by restarted block Krylov iteration.
Eigenpairs largest_eigenpairs(const Matrix& matrix, Index count, const Context& context) {
  const Index width = count + 4;
  if (matrix.rows() <= 2 * kKrylovBlocks * width) return symmetric_eigen(matrix);
  Random random(0);
  Matrix basis = random.matrix(kKrylovBlocks * width, matrix.rows());
  Matrix images(basis.rows(), basis.cols());
  Eigenpairs pairs;
  for (int restart = 0; restart < kMostRestarts; ++restart) {
    for (Index first = 0; first < basis.rows(); first += width) {
      if (first > 0) basis.middleRows(first, width) = images.middleRows(first - width, width);
      orthonormalize_rows(basis, first, first + width, random);
      images.middleRows(first, width) =
          product(matrix, basis.middleRows(first, width).transpose(), context).transpose();
    }
    const Eigenpairs ritz = symmetric_eigen(product(basis, images.transpose(), context));
    const auto turn = ritz.vectors.leftCols(width);
    pairs = {ritz.values.head(width), product(basis.transpose(), turn, context)};
    const Matrix residuals =
        product(images.transpose(), turn, context) - pairs.vectors * pairs.values.asDiagonal();
    if (residuals.leftCols(count).norm() <= 1e-9 * pairs.values[0]) break;
    basis.topRows(width) = pairs.vectors.transpose();
  }
  return pairs;
}

}  // namespace

Triangulation classical_scaling(Matrix squares, Index n_components, const Context& context) {
  // With -J S J / 2 = V L V^T, the axes are -V L^(-1/2) / 2.
  Triangulation result{squares.rowwise().mean(), Matrix::Zero(squares.rows(), n_components),
                       Vector::Zero(n_components)};
  const RowVector shifts = result.mean.transpose().array() - result.mean.mean();
  for (Index row = 0; row < squares.rows(); ++row) {
    squares.row(row) = -0.5 * ((squares.row(row) - shifts).array() - result.mean[row]);
  }
  const Eigenpairs pairs = largest_eigenpairs(squares, n_components, context);
  for (Index axis = 0; axis < std::min(n_components, pairs.values.size()); ++axis) {
    if (!(pairs.values[axis] > 1e-10 * pairs.values[0])) break;
    result.eigenvalues[axis] = pairs.values[axis];
    result.axes.col(axis) = -0.5 * pairs.vectors.col(axis) / std::sqrt(pairs.values[axis]);
  }
  return result;
}

template <class Scalar>
LandmarkMap landmark_scaling(const RowMajor<Scalar>& distances, const RowIds& landmarks,
                             Index n_components, const Context& context) {
  const Index count = distances.rows();
  Matrix squares(count, count);
  context.parallel_for(count, 16, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      squares.row(row) = distances(row, landmarks).template cast<double>().cwiseAbs2();
    }
  });
  const Triangulation scaling = classical_scaling(std::move(squares), n_components, context);
  LandmarkMap map{Matrix(distances.cols(), n_components), scaling.eigenvalues};
  context.parallel_for(distances.cols(), 8 + 65536 / count, [&](Index begin, Index end) {
    const Matrix shifted =
        distances.middleCols(begin, end - begin).template cast<double>().cwiseAbs2().colwise() -
        scaling.mean;
    multiply(shifted.transpose(), scaling.axes, map.places.middleRows(begin, end - begin));
  });
  return map;
}

template LandmarkMap landmark_scaling(const Matrix&, const RowIds&, Index, const Context&);
template LandmarkMap landmark_scaling(const MatrixF&, const RowIds&, Index, const Context&);

}  // namespace lowdim
