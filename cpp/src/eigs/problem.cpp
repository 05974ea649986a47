#include "eigs/problem.hpp"

#include "eigs/quads.hpp"

namespace lowdim::eigs {

Vector Problem::diagonal() const {
  Vector diagonal = Vector::Zero(size());
  for (Index row = 0; row < size(); ++row) {
    for (Index at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
      if (squared) {
        diagonal[matrix.targets[at]] += matrix.values[at] * matrix.values[at];
      } else if (matrix.targets[at] == row) {
        diagonal[row] += matrix.values[at];
      }
    }
  }
  return diagonal;
}

double Problem::noise() const { return (squared ? 1e-25 : 4e-15) * diagonal().mean(); }

Vector Problem::energies(const Matrix& vectors, const Context& context) const {
  const Matrix images = times(matrix, vectors, context);
  return images.cwiseProduct(squared ? images : vectors).rowwise().sum().cwiseMax(0.0);
}

void Problem::fit_diagonal(const Context& context) {
  context.parallel_for(size(), kRowChunk, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      double* own = nullptr;
      double others = 0;
      for (Index at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
        if (matrix.targets[at] == row) {
          own = &matrix.values[at];
        } else {
          others += matrix.values[at] * null_vector(0, matrix.targets[at]);
        }
      }
      if (own && null_vector(0, row) != 0) *own = -others / null_vector(0, row);
    }
  });
}

void Problem::renumber(const RowIds& order, const Context& context) {
  matrix = renumbered(matrix, order, context);
  null_vector = null_vector(Eigen::indexing::all, order).eval();
}

}  // namespace lowdim::eigs
