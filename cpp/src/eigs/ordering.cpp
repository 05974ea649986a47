#include "eigs/ordering.hpp"

#include <Eigen/OrderingMethods>

namespace lowdim::eigs {

RowIds fill_reducing_order(const Adjacency& pattern, const Context& context) {
  Eigen::SparseMatrix<char, Eigen::ColMajor, int> matrix(pattern.size(), pattern.size());
  matrix.resizeNonZeros(pattern.offsets.back());
  std::copy(pattern.offsets.begin(), pattern.offsets.end(), matrix.outerIndexPtr());
  std::copy(pattern.targets.begin(), pattern.targets.end(), matrix.innerIndexPtr());
  Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int> order;
  Eigen::internal::minimum_degree_ordering(matrix, order);
  context.poll();
  return {order.indices().begin(), order.indices().end()};
}

}  // namespace lowdim::eigs
