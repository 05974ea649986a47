#include "linalg/ties.hpp"

#include <cmath>

#include "linalg/product.hpp"

namespace lowdim {

void settle_ties(Matrix& vectors, const Vector& values, Index count, TieTolerance tolerance,
                 const std::function<Matrix(const Matrix&)>& turn) {
  const auto is_tied = [&](Index at) {
    return std::abs(values[at] - values[at - 1]) <=
           tolerance.absolute + tolerance.relative * std::abs(values[at]);
  };
  for (Index first = 0, end = 1; first < count; first = end++) {
    while (end < values.size() && is_tied(end)) ++end;
    if (end - first == 1) continue;
    const Matrix tied = vectors.middleCols(first, end - first);
    vectors.middleCols(first, end - first) = product(tied, turn(tied));
  }
}

}  // namespace lowdim
