#pragma once

#include "lowdim/types.hpp"

namespace lowdim {

using VectorF = Eigen::VectorXf;
using RowsF = Eigen::Ref<const MatrixF>;

struct Loss {
  double value = 0;      ///< What is minimised.
  double collapsed = 0;  ///< The same for a map that puts all rows on one point.

  double relative() const { return collapsed > 0 ? value / collapsed : 0; }
};

}  // namespace lowdim
