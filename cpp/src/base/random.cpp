#include "base/random.hpp"

#include <algorithm>
#include <cmath>

namespace lowdim {

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * static_cast<double>(EIGEN_PI) * uniform());
}

Matrix Random::matrix(Index rows, Index cols) {
  Matrix out(rows, cols);
  std::generate_n(out.data(), out.size(), [&] { return 2 * uniform() - 1; });
  return out;
}

RowIds Random::sample(Index population, Index count) {
  count = std::min(count, population);
  // Floyd's algorithm: one draw for each number chosen.
  std::vector<bool> taken(population);
  RowIds ids;
  ids.reserve(count);
  for (Index last = population - count; last < population; ++last) {
    const Index draw = below(last + 1);
    ids.push_back(static_cast<RowId>(taken[draw] ? last : draw));
    taken[ids.back()] = true;
  }
  std::sort(ids.begin(), ids.end());
  return ids;
}

void Random::shuffle(RowIds& ids) {
  for (auto left = static_cast<Index>(ids.size()); left > 1; --left) {
    std::swap(ids[left - 1], ids[below(left)]);
  }
}

}  // namespace lowdim
