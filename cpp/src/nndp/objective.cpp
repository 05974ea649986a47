#include "nndp/objective.hpp"

#include <cmath>

#include "base/row_ids.hpp"
#include "distance/dense.hpp"
#include "loss/pair_loss.hpp"
#include "loss/squared_error.hpp"
#include "nndp/scaling.hpp"

namespace lowdim::nndp {
namespace {

class RegressionObjective final : public Objective {
 public:
  RegressionObjective(const Network& network, double radius)
      : Objective(radius), pass_(network), error_(radius) {}

  std::unique_ptr<Objective> fresh() const override {
    return regression_objective(pass_.network(), radius());
  }

  void set_examples(const Examples& examples) override {
    inputs_ = &examples.inputs;
    error_.set_wanted(std::get<Outputs>(examples.targets).values, examples.weights);
  }

  Index n_weights(double) const override { return pass_.network().n_weights(); }

  Loss evaluate(const VectorF& weights, double, VectorF& gradient,
                const Context& context) override {
    gradient.resize(n_weights(0));
    const MatrixF& outputs = pass_.forward(weights.data(), *inputs_, context);
    const Loss loss = error_.evaluate(outputs, output_gradient_, context);
    pass_.backward(weights.data(), *inputs_, output_gradient_, gradient.data(), nullptr, context);
    return loss;
  }

 private:
  Pass pass_;
  SquaredError error_;
  const MatrixF* inputs_ = nullptr;
  MatrixF output_gradient_;
};

class NndpObjective final : public Objective {
 public:
  NndpObjective(const Autoencoder& networks, const std::string& loss, double population,
                double cache_size)
      : Objective(networks.radius),
        networks_(networks),
        loss_(loss),
        population_(population),
        cache_size_(cache_size),
        encoder_(networks.encoder),
        decoder_(networks.decoder),
        pairs_(make_pair_loss(loss, {networks.radius, networks.gain, cache_size})),
        rebuilding_(networks.radius) {}

  std::unique_ptr<Objective> fresh() const override {
    return nndp_objective(networks_, loss_, population_, cache_size_);
  }

  void set_examples(const Examples& examples) override {
    examples_ = &examples;
    if (const auto* given = std::get_if<ItemDistances>(&examples.targets)) {
      pairs_->set_pairs({given->source, &given->items, given->factor, &examples.weights});
      return;
    }
    if (const auto* whole = std::get_if<RowDistances>(&examples.targets)) {
      points_.set_points(whole->rows, {});
    } else {
      points_.set_points(examples.inputs, std::get<InputDistances>(examples.targets).remainders);
    }
    if (static_cast<Index>(items_.size()) != examples.size()) items_ = all_rows(examples.size());
    pairs_->set_pairs({&points_, &items_, 1, &examples.weights});
  }

  Index n_weights(double alpha) const override {
    return networks_.encoder.n_weights() + (alpha > 0 ? networks_.decoder.n_weights() : 0);
  }

  Loss evaluate(const VectorF& weights, double alpha, VectorF& gradient,
                const Context& context) override {
    const MatrixF& inputs = examples_->inputs;
    gradient.resize(n_weights(alpha));
    const MatrixF& necks = encoder_.forward(weights.data(), inputs, context);

    // E1 has p terms, and E2 has p^2 that are divided by n. As means over rows and over pairs, they
    // have `share` and 1 - `share` of the loss.
    const double balance = static_cast<double>(inputs.cols()) / population_;
    const double share = alpha * balance / (alpha * balance + (1 - alpha));
    Loss loss;
    if (alpha < 1) {  // Eq. 7, in which each pair stands twice.
      const double factor = 2 * (1 - share) / std::pow(static_cast<double>(inputs.rows()), 2);
      const Loss sums = pairs_->evaluate(necks, neck_gradient_, context);
      neck_gradient_ *= static_cast<float>(factor);
      loss = {factor * sums.value, factor * sums.collapsed};
    } else {
      neck_gradient_.setZero(necks.rows(), necks.cols());
    }
    if (alpha > 0) {  // Eq. 6.
      const Index first = networks_.encoder.n_weights();
      rebuilding_.set_wanted(inputs, examples_->weights, share);
      const Loss rebuilt = rebuilding_.evaluate(decoder_.forward(&weights[first], necks, context),
                                                output_gradient_, context);
      decoder_.backward(&weights[first], necks, output_gradient_, &gradient[first],
                        &decoder_neck_gradient_, context);
      neck_gradient_ += decoder_neck_gradient_;
      loss = {loss.value + rebuilt.value, loss.collapsed + rebuilt.collapsed};
    }
    encoder_.backward(weights.data(), inputs, neck_gradient_, gradient.data(), nullptr, context);
    return loss;
  }

 private:
  Autoencoder networks_;
  std::string loss_;
  double population_;
  double cache_size_;
  Pass encoder_;
  Pass decoder_;
  std::unique_ptr<PairLoss> pairs_;
  SquaredError rebuilding_;
  const Examples* examples_ = nullptr;
  PointDistances points_;
  RowIds items_;
  MatrixF output_gradient_;
  MatrixF neck_gradient_;
  MatrixF decoder_neck_gradient_;
};

}  // namespace

double radius_about(const MatrixF& rows, float centre) {
  const double square = (rows.array() - centre).matrix().cast<double>().squaredNorm();
  return square > 0 ? std::sqrt(square / static_cast<double>(rows.rows())) : 1;
}

float neck_gain(const NndpModel& model) {
  const double ratio =
      static_cast<double>(model.offset.size()) / static_cast<double>(model.centre.size());
  return model.network == NndpNetwork::paper ? static_cast<float>(std::sqrt(ratio)) : 1;
}

Autoencoder autoencoder_of(const NndpModel& model, const Examples& examples) {
  const float centre = input_shift(model.network);
  const bool paper = model.network == NndpNetwork::paper;
  return {Network::encoder_of(model), Network::decoder_of(model),
          paper ? radius_about(examples.inputs, centre) : kInputRadius, centre, neck_gain(model)};
}

std::unique_ptr<Objective> nndp_objective(const Autoencoder& networks, const std::string& loss,
                                          double population, double cache_size) {
  return std::make_unique<NndpObjective>(networks, loss, population, cache_size);
}

std::unique_ptr<Objective> regression_objective(const Network& network, double radius) {
  return std::make_unique<RegressionObjective>(network, radius);
}

}  // namespace lowdim::nndp
