#include "linalg/symmetric_eigen.hpp"

#include <Eigen/Eigenvalues>

namespace lowdim {

Eigenpairs symmetric_eigen(const Matrix& matrix) {
  if (matrix.rows() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(matrix);
  return {solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse()};
}

}  // namespace lowdim
