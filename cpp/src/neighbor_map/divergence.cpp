#include "neighbor_map/divergence.hpp"

#include <cmath>

#include "base/ordered_sum.hpp"
#include "kernels/dispatch.hpp"

namespace lowdim::neighbor_map {
namespace {

std::variant<Repulsion, SampledRepulsion> repulsion_for(Index n_points, Index n_axes,
                                                        double opening, Random random) {
  if (n_axes <= kernels::kMostMapAxes) return Repulsion(n_points, n_axes, opening);
  return SampledRepulsion(n_points, random);
}

}  // namespace

Divergence::Divergence(const JointAffinities& affinities, Index n_axes, double opening,
                       Random random)
    : affinities_(affinities),
      repulsion_(repulsion_for(affinities.size(), n_axes, opening, random)) {}

void Divergence::attract(const MatrixF& map, Index begin, Index end, float* forces) const {
  kernels::active<kernels::Forces>().attract(affinities_.task(map, begin, end, forces));
  Eigen::Map<Eigen::ArrayXf>(forces, (end - begin) * map.cols()) *=
      static_cast<float>(static_cast<double>(map.rows()) / std::max(affinities_.total(), 1.0));
}

double Divergence::repel(const MatrixF& map, MatrixF& forces, const Context& context) {
  const double total =
      std::visit([&](auto& way) { return way.sum(map, forces, context); }, repulsion_);
  // Each point's q with itself has been taken off again, and has left its rounding behind.
  return 1 / std::max(total / static_cast<double>(map.rows()), 1e-3);
}

double Divergence::value(const MatrixF& map, const Context& context) {
  if (affinities_.total() == 0) return 0;
  const auto term = [&](Index begin, Index end) {
    return kernels::active<kernels::Forces>().edge_loss(affinities_.task(map, begin, end, nullptr));
  };
  MatrixF forces;
  const double sum_of_q = static_cast<double>(map.rows()) / repel(map, forces, context);
  return ordered_sum(map.rows(), 128 * kernels::kFanOut, 0.0, term, context) / affinities_.total() +
         std::log(sum_of_q / affinities_.total());
}

}  // namespace lowdim::neighbor_map
