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

void Problem::renumber(const RowIds& order) {
  matrix = renumbered(matrix, order);
  const Matrix old = null_vector;
  for (Index at = 0; at < size(); ++at) null_vector(0, at) = old(0, order[at]);
}

}  // namespace lowdim::eigs
