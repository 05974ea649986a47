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
  const RowIds positions = positions_in(order);
  const Adjacency old = std::move(matrix);
  const Matrix old_null_vector = null_vector;
  matrix = {old.offsets, RowIds(old.targets.size()), std::vector<double>(old.targets.size())};
  for (Index row = 0; row < size(); ++row) {
    matrix.offsets[row + 1] = matrix.offsets[row] + old.row(order[row]).size();
  }
  context.parallel_for(size(), kRowChunk, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const Index ahead = old.offsets[order[std::min(row + 8, end - 1)]];
      __builtin_prefetch(old.targets.data() + ahead);
      __builtin_prefetch(old.values.data() + ahead);
      null_vector(0, row) = old_null_vector(0, order[row]);
      Index to = matrix.offsets[row];
      for (Index at = old.offsets[order[row]]; at < old.offsets[order[row] + 1]; ++at, ++to) {
        matrix.targets[to] = positions[old.targets[at]];
        matrix.values[to] = old.values[at];
      }
    }
  });
}

}  // namespace lowdim::eigs
