#include "neighbor_map/descent.hpp"

#include <cmath>

#include "base/ordered_sum.hpp"
#include "neighbor_map/divergence.hpp"

namespace lowdim::neighbor_map {
namespace {

constexpr float kMomentum = 0.85f;
/// No coordinate moves farther in a step than the kernel is wide, so no row is flung away.
constexpr float kLongestStep = 1;
constexpr Index kStepChunk = 4096;

/// The sums of Y^2 and of Y A, and then of each of Y's columns.
using Moments = Eigen::Array<double, 2 + kernels::kMostMapAxes, 1>;

/// Gradient descent with momentum and a gain for each coordinate (Jacobs 1988).
class Stepper {
 public:
  Stepper(const MatrixF& layout, MatrixF start)
      : map(std::move(start)),
        layout_(layout),
        velocity_(Eigen::ArrayXf::Zero(map.size())),
        gains_(Eigen::ArrayXf::Ones(map.size())),
        moments_(moments_of(0, map.rows())) {}

  /// `gradient` is that of the divergence, to which the layout's is added here.
  void step(const MatrixF& gradient, double rate, double distance_weight, const Context& context) {
    const auto count = static_cast<double>(map.rows());
    const double radius = std::sqrt(moments_[0] / count);
    // The part of the layout that the map lacks. Pulling along the map would only shrink it.
    const auto along = static_cast<float>(moments_[1] / std::max(moments_[0], 1e-30));
    const auto pull =
        static_cast<float>(rate * 4 * distance_weight / count / std::max(radius, 1.0));
    const Eigen::ArrayXf centre = (moments_.segment(2, map.cols()) / count).cast<float>();
    const Eigen::ArrayXf centres = centre.replicate(std::min(kStepChunk, map.rows()), 1);
    const auto term = [&](Index begin, Index end) {
      const Index first = begin * map.cols();
      const Index size = (end - begin) * map.cols();
      const float* slopes = gradient.data() + first;
      const float* anchors = layout_.data() + first;
      float* __restrict places = map.data() + first;
      float* __restrict velocities = velocity_.data() + first;
      float* __restrict gains = gains_.data() + first;
      for (Index at = 0; at < size; ++at) {
        const float push =
            pull * (anchors[at] - along * places[at]) - static_cast<float>(rate) * slopes[at];
        const float agrees = push * velocities[at] > 0 ? 1.0f : 0.0f;
        gains[at] = 0.8f * gains[at] + 0.01f + agrees * (0.2f * gains[at] + 0.19f);
        velocities[at] = kMomentum * velocities[at] + gains[at] * push;
      }
      auto velocity = velocity_.segment(first, size);
      velocity = velocity.min(kLongestStep).max(-kLongestStep);
      Eigen::Map<Eigen::ArrayXf>(places, size) += velocity - centres.head(size);
      return moments_of(begin, end);
    };
    moments_ = ordered_sum<Moments>(map.rows(), kStepChunk, Moments::Zero(), term, context);
  }

  MatrixF map;

 private:
  Moments moments_of(Index begin, Index end) const {
    using Flat = Eigen::Map<const Eigen::VectorXf>;
    const Index size = (end - begin) * map.cols();
    const Flat places(map.row(begin).data(), size);
    Moments sums = Moments::Zero();
    sums[0] = places.squaredNorm();
    sums[1] = places.dot(Flat(layout_.row(begin).data(), size));
    for (Index c = 0; c < map.cols(); ++c)
      sums[2 + c] = map.col(c).segment(begin, end - begin).sum();
    return sums;
  }

  const MatrixF& layout_;
  Eigen::ArrayXf velocity_;
  Eigen::ArrayXf gains_;
  Moments moments_;
};

}  // namespace

Descent descend(const Affinities& affinities, const MatrixF& layout, const Schedule& schedule,
                Random random, const Context& context) {
  // Rows that start on one point, or on one line, would feel no force that parts them.
  Stepper stepper(layout,
                  layout + 1e-3f * random.matrix(layout.rows(), layout.cols()).cast<float>());
  Divergence divergence(affinities, layout.cols(), schedule.opening);
  MatrixF gradient;
  for (Index step = 0; step < schedule.n_steps; ++step) {
    context.report("mapping", step, schedule.n_steps);
    const double exaggeration = schedule.exaggeration(step);
    divergence.exaggerate(exaggeration);
    divergence.slope(stepper.map, gradient, context);
    // A row's affinities sum to about 1 / n, so this takes it a little past its neighbours. Longer
    // steps make the rows swing about, and the tree's leaves then overlap.
    const double rate = static_cast<double>(layout.rows()) / (3 * exaggeration);
    stepper.step(gradient, rate, schedule.distance_weight, context);
  }
  divergence.exaggerate(1);
  const double loss = divergence.evaluate(stepper.map, gradient, context).value;
  return {std::move(stepper.map), std::max(loss, 0.0)};
}

}  // namespace lowdim::neighbor_map
