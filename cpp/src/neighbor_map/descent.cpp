#include "neighbor_map/descent.hpp"

#include <cmath>
#include <utility>

#include "kernels/dispatch.hpp"
#include "kernels/map_step.hpp"
#include "neighbor_map/curve_order.hpp"
#include "neighbor_map/divergence.hpp"

namespace lowdim::neighbor_map {
namespace {

class Stepper {
 public:
  Stepper(const JointAffinities& affinities, Guide guide, const Stage& stage, Random random)
      : stage_(stage),
        divergence_(affinities, guide.places.cols(), stage.opening, Random(random.bits())),
        guide_(std::move(guide)),
        n_held_(guide_.holds.cast<double>().sum()),
        // Rows that start on one point, or on one line, would feel no force that parts them.
        map_(stage.start_radius *
             (guide_.places + 1e-3f * random.matrix(size(), n_axes()).cast<float>())),
        next_(size(), n_axes()),
        velocity_(MatrixF::Zero(size(), n_axes())),
        gains_(MatrixF::Ones(size(), n_axes())) {
    moments_.along = stage.start_radius * n_held_;
    moments_.held_squares = stage.start_radius * moments_.along;
  }

  void step(Index count, const Context& context) {
    if (count % stage_.steps_per_repulsion == 0) {
      // It is summed where the rows are heading. A force that lags would make them swing.
      const auto lead = 0.3f * static_cast<float>(stage_.steps_per_repulsion - 1);
      context.parallel_for(size(), 16384, [&](Index begin, Index end) {
        next_.middleRows(begin, end - begin) =
            map_.middleRows(begin, end - begin) + lead * velocity_.middleRows(begin, end - begin);
      });
      repulsion_factor_ = divergence_.repel(next_, repulsion_, context);
    }
    const kernels::StepFactors factors = factors_at(count);
    const auto move = kernels::active<kernels::MapSteps>().move;
    const Index chunk = kernels::kFanOut * std::clamp<Index>(size() / 1024, 16, 256);
    std::vector<kernels::MapMoments> parts((size() + chunk - 1) / chunk);
    context.parallel_for(size(), chunk, [&](Index begin, Index end) {
      Eigen::ArrayXf attraction((end - begin) * n_axes());
      divergence_.attract(map_, begin, end, attraction.data());
      parts[begin / chunk] = move({end - begin, n_axes(), &map_(begin, 0), &guide_.places(begin, 0),
                                   &guide_.holds[begin], attraction.data(), &repulsion_(begin, 0),
                                   &velocity_(begin, 0), &gains_(begin, 0), &next_(begin, 0)},
                                  factors);
    });
    moments_ = {};
    for (const kernels::MapMoments& part : parts) {
      moments_.held_squares += part.held_squares;
      moments_.along += part.along;
      moments_.attraction += part.attraction;
      moments_.repulsion += part.repulsion;
      for (Index c = 0; c < n_axes(); ++c) moments_.held_sums[c] += part.held_sums[c];
    }
    map_.swap(next_);
  }

  const MatrixF& map() const { return map_; }
  double divergence(const Context& context) { return divergence_.value(map_, context); }

 private:
  Index size() const { return guide_.places.rows(); }
  Index n_axes() const { return guide_.places.cols(); }

  kernels::StepFactors factors_at(Index count) const {
    const double square = moments_.held_squares / n_held_;
    // More attraction than balances the repulsion shrinks the map. Near the least radius it may
    // not, or a graph without clusters would collapse to a line, and then to a point.
    double exaggeration = stage_.exaggeration(count);
    if (moments_.attraction > 0) {
      const double balance = repulsion_factor_ * moments_.repulsion / moments_.attraction;
      const double room = square / (stage_.least_radius * stage_.least_radius);
      exaggeration = std::min(exaggeration, std::max(1.0, balance * room));
    }
    const double rate = stage_.rate(count);
    const double pull = stage_.pull / std::max(std::sqrt(square), 1.0);
    kernels::StepFactors factors{
        static_cast<float>(rate),
        static_cast<float>(rate / exaggeration * repulsion_factor_),
        static_cast<float>(rate / exaggeration * pull),
        static_cast<float>(moments_.along / std::max(moments_.held_squares, 1e-30)),
        static_cast<float>(1 / (stage_.tolerance * stage_.tolerance)),
        static_cast<float>(stage_.momentum),
        {}};
    for (Index c = 0; c < n_axes(); ++c)
      factors.centre[c] = static_cast<float>(moments_.held_sums[c] / n_held_);
    return factors;
  }

  const Stage& stage_;
  Divergence divergence_;
  Guide guide_;
  double n_held_;
  MatrixF map_;
  MatrixF next_;
  MatrixF velocity_;
  MatrixF gains_;
  MatrixF repulsion_;
  double repulsion_factor_ = 0;
  kernels::MapMoments moments_{};
};

}  // namespace

Descent descend(Adjacency probabilities, const Guide& guide, const Stage& stage, Random random,
                const Context& context) {
  const JointAffinities affinities(std::move(probabilities), curve_order(guide.places, context),
                                   context);
  const RowIds& order = affinities.order();
  Guide sorted{guide.places(order, Eigen::indexing::all), Eigen::VectorXf::Ones(affinities.size())};
  if (guide.holds.size() > 0) sorted.holds = guide.holds(order);
  Stepper stepper(affinities, std::move(sorted), stage, random);
  for (Index step = 0; step < stage.n_steps; ++step) {
    context.report(stage.name, step, stage.n_steps);
    stepper.step(step, context);
  }
  return {stepper.map()(positions_in(order), Eigen::indexing::all), order,
          std::max(stepper.divergence(context), 0.0)};
}

}  // namespace lowdim::neighbor_map
