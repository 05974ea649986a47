#include "neighbor_map/sampled_repulsion.hpp"

#include <array>
#include <numeric>

#include "base/ordered_sum.hpp"
#include "base/row_ids.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/forces.hpp"

namespace lowdim::neighbor_map {

SampledRepulsion::SampledRepulsion(Index n_points, Random random)
    : random_(random), shuffled_(all_rows(n_points)) {
  random_.shuffle(shuffled_);
}

double SampledRepulsion::sum(const MatrixF& map, MatrixF& forces, const Context& context) {
  using kernels::kRepellingBlock;
  const Index count = map.rows();
  // Steps of one length through a shuffled list deal as a new shuffle would, and in parallel.
  Index stride = 1 + random_.below(count);
  while (std::gcd(stride, count) != 1) ++stride;
  const Index shift = random_.below(count);
  const Index n_blocks = (count + kRepellingBlock - 1) / kRepellingBlock;
  const auto block_sum = kernels::active<kernels::Forces>().block_sum;
  forces.resize(count, map.cols());
  const auto term = [&](Index begin, Index end) {
    double total = 0;
    for (Index block = begin; block < end; ++block) {
      const Index first = block * count / n_blocks;
      const Index size = (block + 1) * count / n_blocks - first;
      std::array<RowId, kRepellingBlock> ids{};
      for (Index at = 0; at < size; ++at)
        ids[at] = shuffled_[((first + at) * stride + shift) % count];
      const auto factor = static_cast<float>(count - 1) / static_cast<float>(size - 1);
      const double sum =
          block_sum({map.data(), map.cols(), ids.data(), size, factor, forces.data()});
      total += factor * (sum - static_cast<double>(size));
    }
    return total;
  };
  return ordered_sum(n_blocks, std::min<Index>(n_blocks / 16 + 8, 256), 0.0, term, context);
}

}  // namespace lowdim::neighbor_map
