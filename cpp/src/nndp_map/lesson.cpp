#include "nndp_map/lesson.hpp"

#include <algorithm>
#include <cmath>

#include "lowdim/neighbors.hpp"
#include "nndp/scaling.hpp"
#include "optimize/adam.hpp"
#include "optimize/muon.hpp"

namespace lowdim::nndp_map {
namespace {

/// Rows that one thread takes forward and back.
constexpr Index kLessonChunk = 128;
constexpr Index kNoiseRows = 8192;

/// The median distance between the inputs of rows that adjoin on the map.
double input_spacing(const MatrixF& inputs, const MatrixF& places, const Context& context) {
  const Matrix map = places.cast<double>();
  const Neighbors nearest = NeighborIndex(Rows(map), context).search_self(1, context);
  std::vector<float> lengths(inputs.rows());
  for (Index row = 0; row < inputs.rows(); ++row) {
    lengths[row] = (inputs.row(row) - inputs.row(nearest.indices(row, 0))).norm();
  }
  const auto middle = lengths.begin() + inputs.rows() / 2;
  std::nth_element(lengths.begin(), middle, lengths.end());
  return *middle;
}

/// The part of a batch that one thread takes.
struct Lane {
  MatrixF inputs;
  nndp::Network::Activity activity;
  double error = 0;
};

/// Muon moves the hidden layers' matrices, and Adam all else.
class Descent {
 public:
  Descent(Index n_inputs, const LessonPlan& plan) : plan_(plan) {
    Index start = 0;
    for (const Index width : plan.hidden_layer_sizes) {
      layers_.push_back({start, n_inputs, width, {}});
      start += (n_inputs + 1) * width;
      n_inputs = width;
    }
  }

  void step(VectorF& weights, std::vector<VectorF>& gradients, double pace,
            const Context& context) {
    moved_ = weights;
    adam_.step(weights, gradients, pace * plan_.output_rate, context);
    // Adam has left the mean gradient in the first, and its own step is taken back.
    context.parallel_for(static_cast<Index>(layers_.size()), 1, [&](Index at, Index) {
      Layer& layer = layers_[at];
      const Index size = layer.rows * layer.cols;
      weights.segment(layer.start, size) = moved_.segment(layer.start, size);
      layer.muon.step({&weights[layer.start], layer.rows, layer.cols},
                      {&gradients[0][layer.start], layer.rows, layer.cols},
                      pace * plan_.layer_rate);
    });
  }

 private:
  struct Layer {
    Index start;
    Index rows;
    Index cols;
    Muon muon;
  };

  const LessonPlan& plan_;
  std::vector<Layer> layers_;
  Adam adam_;
  VectorF moved_;
};

}  // namespace

VectorF learn_places(const nndp::Network& encoder, const nndp::Examples& examples,
                     const MatrixF& places, const LessonPlan& plan, std::uint64_t seed,
                     History& history, const Context& context) {
  const MatrixF& inputs = examples.inputs;
  Random random(seed, 6);
  VectorF weights = encoder.random_weights(nndp::kInputRadius, random);
  const double deviation =
      plan.noise * input_spacing(inputs, places, context) / std::sqrt(inputs.cols());
  MatrixF noise(kNoiseRows, inputs.cols());
  for (float& value : noise.reshaped()) value = static_cast<float>(deviation * random.normal());

  const Index n_lanes = (plan.batch_size + kLessonChunk - 1) / kLessonChunk;
  const Index count = (plan.batch_size + n_lanes - 1) / n_lanes;
  std::vector<Lane> lanes(n_lanes);
  std::vector<VectorF> gradients(n_lanes);
  Descent descent(inputs.cols(), plan);
  while (history.may_go_on()) {
    const Index step = history.size();
    const double progress = static_cast<double>(step) / static_cast<double>(plan.n_steps);
    const auto softness = static_cast<float>(
        plan.first_softness * std::pow(plan.last_softness / plan.first_softness, progress));
    context.parallel_for(n_lanes, 1, [&](Index at, Index) {
      Lane& lane = lanes[at];
      Random draws(seed, 16 + step * n_lanes + at);
      RowIds rows(count);
      lane.inputs.resize(count, inputs.cols());
      for (Index row = 0; row < count; ++row) {
        rows[row] = static_cast<RowId>(draws.below(inputs.rows()));
        lane.inputs.row(row) = inputs.row(rows[row]) + noise.row(draws.below(kNoiseRows));
      }
      const MatrixF& outputs = encoder.forward(weights.data(), lane.inputs, lane.activity);
      MatrixF& deltas = lane.activity.deltas.back();
      deltas = outputs - places(rows, Eigen::indexing::all);
      lane.error = deltas.squaredNorm() / static_cast<double>(count * n_lanes);
      for (Index row = 0; row < count; ++row) {
        const float weight = examples.weights.size() > 0 ? examples.weights[rows[row]] : 1;
        deltas.row(row) *=
            weight * std::sqrt(softness) / (deltas.row(row).squaredNorm() + softness);
      }
      gradients[at].setZero(weights.size());
      encoder.backward(weights.data(), lane.inputs, lane.activity, gradients[at].data(), nullptr);
    });
    const double pace = std::min({1.0, static_cast<double>(step + 1) / 30, (1 - progress) / 0.8});
    descent.step(weights, gradients, pace, context);
    Loss loss{0, 1};
    for (const Lane& lane : lanes) loss.value += lane.error;
    history.add(loss, plan.n_steps);
  }
  return weights;
}

}  // namespace lowdim::nndp_map
