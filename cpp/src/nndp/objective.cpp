#include "nndp/objective.hpp"

#include <cmath>

#include "nndp/frame.hpp"

namespace lowdim {
namespace nndp {

double radius_about(const MatrixF& rows, float centre) {
  const double square = (rows.array() - centre).matrix().cast<double>().squaredNorm();
  return square > 0 ? std::sqrt(square / static_cast<double>(rows.rows())) : 1;
}

float neck_gain(const NndpModel& model) {
  const double ratio =
      static_cast<double>(model.offset.size()) / static_cast<double>(model.centre.size());
  return model.network == NndpNetwork::paper ? static_cast<float>(std::sqrt(ratio)) : 1;
}

Goal nndp_goal(const NndpModel& model, const Examples& examples, double population,
               const NndpOptions& options) {
  Goal goal{Network::encoder_of(model), Network::decoder_of(model)};
  const auto n = static_cast<double>(goal.network.n_inputs());
  const bool paper = model.network == NndpNetwork::paper;
  goal.centre = input_shift(model.network);
  goal.radius = paper ? radius_about(examples.inputs, goal.centre) : kInputRadius;
  goal.gain = neck_gain(model);
  goal.sammon_floor = options.sammon ? static_cast<float>(kSammonFloor * goal.radius) : 0;
  goal.cache_size = options.cache_size;
  goal.balance = n / population;
  return goal;
}

Objective::Objective(const Goal& goal)
    : goal_(goal), first_(goal.network), pairs_(goal.sammon_floor, goal.cache_size) {
  if (goal.decoder) decoder_.emplace(*goal.decoder);
}

void Objective::set_examples(const Examples& examples) {
  examples_ = &examples;
  if (decoder_) pairs_.set_examples(examples);
}

double Objective::reconstruction_share(const Goal& goal, double alpha) {
  return alpha * goal.balance / (alpha * goal.balance + (1 - alpha));
}

Loss Objective::squared_error(const MatrixF& outputs, const MatrixF& wanted, double share) {
  const double factor = share / static_cast<double>(outputs.rows());
  output_gradient_ = outputs - wanted;
  Loss loss;
  for (Index row = 0; row < outputs.rows(); ++row) {
    const double weight = factor * (examples_->weights.size() > 0 ? examples_->weights[row] : 1);
    loss.value += weight * output_gradient_.row(row).squaredNorm();
    loss.collapsed += weight * goal_.radius * goal_.radius;
    output_gradient_.row(row) *= static_cast<float>(2 * weight);
  }
  return loss;
}

Loss Objective::evaluate(const VectorF& weights, double alpha, VectorF& gradient,
                         const Context& context) {
  const MatrixF& inputs = examples_->inputs;
  const Index n_first = goal_.network.n_weights();
  gradient.resize(decoder_ && alpha > 0 ? weights.size() : n_first);
  const MatrixF& necks = first_.forward(weights.data(), inputs, context);
  if (!decoder_) {
    const Loss loss = squared_error(necks, examples_->outputs, 1);
    first_.backward(weights.data(), inputs, output_gradient_, gradient.data(), nullptr, context);
    return loss;
  }

  const double share = reconstruction_share(goal_, alpha);
  Loss loss;
  if (alpha < 1) {  // Eq. 7, in which each pair stands twice.
    const double factor = 2 * (1 - share) / std::pow(static_cast<double>(inputs.rows()), 2);
    const kernels::StressSums sums = pairs_.evaluate(necks, goal_.gain, neck_gradient_, context);
    neck_gradient_ *= static_cast<float>(factor);
    loss = {factor * sums.stress, factor * sums.squares};
  } else {
    neck_gradient_.setZero(necks.rows(), necks.cols());
  }
  if (alpha > 0) {  // Eq. 6.
    const float* decoder = weights.data() + n_first;
    const Loss rebuilt = squared_error(decoder_->forward(decoder, necks, context), inputs, share);
    decoder_->backward(decoder, necks, output_gradient_, gradient.data() + n_first,
                       &decoder_neck_gradient_, context);
    neck_gradient_ += decoder_neck_gradient_;
    loss = {loss.value + rebuilt.value, loss.collapsed + rebuilt.collapsed};
  }
  first_.backward(weights.data(), inputs, neck_gradient_, gradient.data(), nullptr, context);
  return loss;
}

}  // namespace nndp

struct NndpLoss::State {
  nndp::Examples examples;
  nndp::Goal goal;
  double population;
  std::optional<nndp::Objective> objective;
};

NndpLoss::NndpLoss(const NndpModel& model, const Rows& rows, const Vector& sample_weight,
                   const NndpOptions& options, const Context& context) {
  check_model(model);
  const nndp::Selection selection = nndp::weighted_rows(rows.rows(), sample_weight);
  nndp::Examples examples = nndp::Framer(model, rows).examples(selection, true, context);
  nndp::Goal goal = nndp::nndp_goal(model, examples, selection.population, options);
  state_ = std::make_unique<State>(
      State{std::move(examples), std::move(goal), selection.population, std::nullopt});
  state_->objective.emplace(state_->goal).set_examples(state_->examples);
}

NndpLoss::~NndpLoss() = default;

std::pair<double, Eigen::VectorXf> NndpLoss::evaluate(const Eigen::VectorXf& weights, double alpha,
                                                      const Context& context) {
  const nndp::Goal& goal = state_->goal;
  const Index n_weights = goal.network.n_weights() + goal.decoder->n_weights();
  require(weights.size() == n_weights, "Expected ", n_weights, " weights, got ", weights.size(),
          ".");
  require(alpha >= 0 && alpha <= 1, "alpha must be from 0 to 1, got ", alpha, ".");
  Eigen::VectorXf gradient;
  const nndp::Loss loss = state_->objective->evaluate(weights, alpha, gradient, context);
  // From the weighted mean of two means back to the paper's sums.
  const double factor = state_->population * (alpha + (1 - alpha) / goal.balance);
  Eigen::VectorXf whole = Eigen::VectorXf::Zero(n_weights);
  whole.head(gradient.size()) = static_cast<float>(factor) * gradient;
  return {factor * loss.value, std::move(whole)};
}

}  // namespace lowdim
