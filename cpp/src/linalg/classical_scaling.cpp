#include "linalg/classical_scaling.hpp"

#include <cmath>

#include "linalg/product.hpp"
#include "linalg/spectrum_ends.hpp"

namespace lowdim {

Triangulation classical_scaling(Matrix squares, Index n_components, const Context& context,
                                Index max_iter) {
  // With -J S J / 2 = V L V^T, the axes are -V L^(-1/2) / 2.
  const Index size = squares.rows();
  Triangulation result{squares.rowwise().mean(), Matrix::Zero(size, n_components),
                       Vector::Zero(n_components)};
  const RowVector shifts = result.mean.transpose().array() - result.mean.mean();
  for (Index row = 0; row < size; ++row) {
    squares.row(row) = -0.5 * ((squares.row(row) - shifts).array() - result.mean[row]);
  }
  const auto apply = [&](const Matrix& rows) -> Matrix {
    return product(squares, rows.transpose(), context).transpose();
  };
  const Index width = n_components + 4;
  const SpectrumEnds ends =
      size <= 12 * width
          ? spectrum_ends(squares, n_components, context)
          : spectrum_ends(apply, size, {n_components, n_components, 0, width, max_iter}, {},
                          context);
  result.converged = ends.converged;
  for (Index axis = 0; axis < n_components && ends.values[axis] > 1e-10 * ends.values[0]; ++axis) {
    result.eigenvalues[axis] = ends.values[axis];
    result.axes.col(axis) = -0.5 * ends.vectors.row(axis) / std::sqrt(ends.values[axis]);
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
  LandmarkMap map{Matrix(distances.cols(), n_components), scaling.eigenvalues, scaling.converged};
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
