#include "base/magnitude.hpp"

#include <algorithm>
#include <cmath>

namespace lowdim {

double unit_factor(double largest) {
  int exponent = 0;
  std::frexp(largest, &exponent);
  return std::ldexp(1.0, std::clamp(-exponent, -1022, 1022));
}

double largest_of(Index count, Index chunk, const std::function<double(Index, Index)>& term,
                  const Context& context) {
  Vector largest = Vector::Zero(count / chunk + 1);
  context.parallel_for(count, chunk,
                       [&](Index begin, Index end) { largest[begin / chunk] = term(begin, end); });
  return largest.maxCoeff();
}

double unit_factor(const Rows& rows, const Context& context) {
  const auto largest_in = [&](Index begin, Index end) {
    double largest = 0;
    std::vector<Rows::Entry> entries;
    RowVector values(rows.is_sparse() ? 0 : rows.cols());
    for (Index row = begin; row < end; ++row) {
      if (rows.is_sparse()) {
        rows.read_nonzeros(row, entries);
        for (const Rows::Entry& entry : entries) largest = std::max(largest, std::abs(entry.value));
      } else {
        rows.read(row, values.data());
        largest = std::max(largest, values.cwiseAbs().maxCoeff());
      }
    }
    return largest;
  };
  const Index chunk = rows.is_sparse() ? 256 : rows_per_chunk(rows.cols());
  return unit_factor(largest_of(rows.rows(), chunk, largest_in, context));
}

}  // namespace lowdim
