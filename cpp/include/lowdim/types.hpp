#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <vector>

namespace lowdim {

using Index = std::ptrdiff_t;

/// A row number as stored in neighbour lists and graphs. Offsets into arrays are always `Index`.
using RowId = std::int32_t;
using RowIds = std::vector<RowId>;

template <class Scalar>
using RowMajor = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Matrix = RowMajor<double>;
using MatrixF = RowMajor<float>;
using Vector = Eigen::VectorXd;
using RowVector = Eigen::RowVectorXd;

}  // namespace lowdim
