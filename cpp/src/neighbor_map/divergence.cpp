#include "neighbor_map/divergence.hpp"

#include <cmath>

#include "base/ordered_sum.hpp"
#include "kernels/dispatch.hpp"

namespace lowdim::neighbor_map {

Divergence::Divergence(const Affinities& affinities, Index n_axes, double opening)
    : affinities_(affinities), repulsion_(affinities.size, n_axes, opening) {}

double Divergence::add_forces(const RowsF& map, MatrixF& gradient, bool with_value,
                              const Context& context) {
  // Each point's q with itself has been taken off again, and has left its rounding behind.
  const double total =
      std::max(repulsion_.sum(map, gradient, context), 1e-3 * static_cast<double>(map.rows()));
  const kernels::ForceKernels& forces = kernels::active<kernels::Forces>().of_axes[map.cols() - 1];
  const Affinities& p = affinities_;
  const auto term = [&](Index begin, Index end) {
    return (with_value ? forces.attract_and_sum : forces.attract)(
        {map.data(), p.rows.data(), p.offsets.data(), p.targets.data(), p.weights.data(), begin,
         end, static_cast<float>(4 * exaggeration_), static_cast<float>(4 / total),
         gradient.data()});
  };
  const double attraction = ordered_sum(p.n_slices(), p.n_slices() / 32 + 16, 0.0, term, context);
  return exaggeration_ * attraction + std::log(total) - p.entropy;
}

Loss Divergence::evaluate(const RowsF& map, MatrixF& gradient, const Context& context) {
  const auto count = static_cast<double>(map.rows());
  return {add_forces(map, gradient, true, context),
          std::log(count * (count - 1)) - affinities_.entropy};
}

void Divergence::slope(const RowsF& map, MatrixF& gradient, const Context& context) {
  add_forces(map, gradient, false, context);
}

}  // namespace lowdim::neighbor_map
