// Eq. 5 for a caller's own optimiser.

#include "base/require.hpp"
#include "loss/pair_loss.hpp"
#include "nndp/objective.hpp"
#include "nndp/scaling.hpp"
#include "nndp/selection.hpp"

namespace lowdim {

std::vector<std::string> nndp_losses() { return pair_loss_names(); }

struct NndpLoss::State {
  nndp::Examples examples;
  double population = 0;
  std::unique_ptr<nndp::Objective> objective;
};

NndpLoss::NndpLoss(const NndpModel& model, const Rows& rows, const Vector& sample_weight,
                   const NndpOptions& options, const Context& context)
    : state_(std::make_unique<State>()) {
  using namespace nndp;
  check_model(model);
  require(model.metric.is_euclidean(), "NndpLoss takes Euclidean distances, and the model's are ",
          model.metric.name(), ".");
  const WeightedRows selection = weighted_rows(rows.rows(), sample_weight);
  const InputScaler scaler(model, model.metric.view(rows));
  state_->examples = scaler.examples(selection, Targets::rows, context);
  state_->population = selection.population;
  state_->objective = nndp_objective(autoencoder_of(model, state_->examples), options.loss,
                                     selection.population, options.cache_size);
  state_->objective->set_examples(state_->examples);
}

NndpLoss::~NndpLoss() = default;

std::pair<double, Eigen::VectorXf> NndpLoss::evaluate(const Eigen::VectorXf& weights, double alpha,
                                                      const Context& context) {
  const Index n_weights = state_->objective->n_weights(1);
  require(weights.size() == n_weights, "Expected ", n_weights, " weights, got ", weights.size(),
          ".");
  require(alpha >= 0 && alpha <= 1, "alpha must be from 0 to 1, got ", alpha, ".");
  Eigen::VectorXf gradient;
  const Loss loss = state_->objective->evaluate(weights, alpha, gradient, context);
  // From the weighted mean of two means back to the paper's sums.
  const double balance = static_cast<double>(state_->examples.inputs.cols()) / state_->population;
  const double factor = state_->population * (alpha + (1 - alpha) / balance);
  Eigen::VectorXf whole = Eigen::VectorXf::Zero(n_weights);
  whole.head(gradient.size()) = static_cast<float>(factor) * gradient;
  return {factor * loss.value, std::move(whole)};
}

}  // namespace lowdim
