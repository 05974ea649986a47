#pragma once

#include "nndp/plan.hpp"

// Every automatic choice of a network that learns a map.

namespace lowdim::nndp_map {

/// More rows than this are not seen often enough, in the steps that a fit takes, to matter.
constexpr Index kMostLearntRows = 200'000;

struct LessonPlan {
  std::vector<Index> hidden_layer_sizes;
  nndp::InputPlan inputs;
  Index n_steps = 0;
  Index batch_size = 0;
  /// Of Muon for the hidden layers, and of Adam for the biases and the outputs.
  double layer_rate = 0;
  double output_rate = 0;
  /// The loss is log(error^2 + softness), on a map of spread 1. So a doubtful row goes to one
  /// cluster, where a squared loss would leave it between two. The softness falls as it trains.
  double first_softness = 0;
  double last_softness = 0;
  /// The noise on the inputs, as a share of the distance between rows that adjoin on the map.
  /// It keeps the network from learning few rows by heart.
  double noise = 0;
  nndp::DecoderPlan decoder;
};

LessonPlan plan_lesson(Index n_rows, Index n_cols, const NndpOptions& options);

}  // namespace lowdim::nndp_map
