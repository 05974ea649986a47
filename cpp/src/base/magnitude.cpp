#include "base/magnitude.hpp"

#include <algorithm>
#include <cmath>

namespace lowdim {

double unit_factor(double largest) {
  int exponent = 0;
  std::frexp(largest, &exponent);
  return std::ldexp(1.0, std::clamp(-exponent, -1022, 1022));
}

double unit_factor(const Rows& rows, const Context& context) {
  const Index chunk = rows_per_chunk(rows.cols());
  Vector largest = Vector::Zero(rows.rows() / chunk + 1);
  context.parallel_for(rows.rows(), chunk, [&](Index begin, Index end) {
    largest[begin / chunk] = rows.block(begin, end).cwiseAbs().maxCoeff();
  });
  return unit_factor(largest.maxCoeff());
}

}  // namespace lowdim
