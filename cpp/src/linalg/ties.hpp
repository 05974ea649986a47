#pragma once

#include <functional>

#include "lowdim/types.hpp"

namespace lowdim {

/// Eigenvalues are tied if they differ by at most `absolute` plus `relative` times their size.
struct TieTolerance {
  double absolute = 0;
  double relative = 0;
};

/// Any basis of a tied eigenvalue is right, and rounding picks one. For each run of tied `values`
/// that starts among the first `count`, this turns its columns of `vectors` by the orthogonal
/// matrix that `turn` gives for them.
void settle_ties(Matrix& vectors, const Vector& values, Index count, TieTolerance tolerance,
                 const std::function<Matrix(const Matrix&)>& turn);

}  // namespace lowdim
