// The steps of an NNDP fit.

#include <algorithm>

#include "metrics/agreement.hpp"
#include "nndp/decoder.hpp"
#include "nndp/frame.hpp"
#include "nndp/mapping.hpp"
#include "nndp/orientation.hpp"
#include "nndp/start.hpp"

namespace lowdim {
namespace nndp {
namespace {

/// Adam keeps at most this many values of the rows at hand.
constexpr Index kPoolValues = Index{1} << 23;
/// Up to this many values, all-pairs training takes its distances from all columns.
constexpr Index kExactValues = Index{1} << 25;
/// The rows that the final scale and error are measured on.
constexpr Index kMeasuredRows = 2048;
/// The iterations of L-BFGS that each start gets to show its worth.
constexpr Index kTrialIterations = 100;

VectorF joined(const VectorF& encoder, const VectorF& decoder) {
  VectorF weights(encoder.size() + decoder.size());
  weights << encoder, decoder;
  return weights;
}

NndpModel new_model(const Rows& rows, const Selection& selection, const NndpOptions& options,
                    const Context& context) {
  NndpModel model;
  model.network = options.network;
  const bool fast = options.network == NndpNetwork::fast;
  const Index width = std::max<Index>(fast ? 64 : 32, 2 * options.n_components);
  model.hidden_layer_sizes =
      options.hidden_layer_sizes.value_or(std::vector<Index>(fast ? 2 : 1, width));
  model.centre.setZero(options.n_components);
  fit_frame(rows, selection, model, context);
  return model;
}

NndpModel resumed_model(const NndpModel& start, const NndpOptions& options) {
  check_model(start);
  require(
      start.network == options.network && start.centre.size() == options.n_components &&
          options.hidden_layer_sizes.value_or(start.hidden_layer_sizes) == start.hidden_layer_sizes,
      "n_components, network and hidden_layer_sizes must stay as they were to train a model ",
      "further; restore them, or fit anew without warm_start.");
  return start;
}

/// The selected rows as examples: all of them, or for Adam as many as it keeps at hand.
class Source {
 public:
  Source(const NndpModel& model, const Rows& rows, const Selection& selection, NndpSolver solver,
         const NndpOptions& options, const Context& context)
      : framer_(model, rows) {
    const Index width = Network::encoder_of(model).n_inputs();
    const Index pool =
        std::max(kPoolValues / std::max<Index>(width, 32), options.batch_size.value_or(512));
    const bool all_pairs = solver == NndpSolver::lbfgs;
    if (all_pairs || selection.size() <= pool) {
      const bool exact =
          (all_pairs || options.sammon) && selection.size() * rows.cols() <= kExactValues;
      examples_ = framer_.examples(selection, exact, context);
      return;
    }
    draw_ = [this, &selection, &context, pool](Random random) {
      return framer_.examples(selection.sample(pool, random), false, context);
    };
    examples_ = draw_(Random(options.seed, 3));
  }
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  const Examples& examples() const { return examples_; }
  Supply supply() const { return {examples_, draw_}; }

 private:
  Framer framer_;
  Examples examples_;
  std::function<Examples(Random)> draw_;
};

/// The weights to train: the best of several starts, with a decoder if the loss has a use for one.
VectorF first_weights(const Goal& goal, const Supply& supply, const Plan& plan,
                      const NndpOptions& options, const Context& context) {
  const Examples& examples = supply.examples;
  const EncoderStarts starts(goal, examples, options.seed, context);
  const auto weights_of = [&](Index start) {
    VectorF encoder = starts.weights(start);
    if (plan.alpha == 0.0) return encoder;
    const MatrixF necks = predict(goal.network, encoder.data(), examples.inputs, context);
    return joined(encoder, regression_start(*goal.decoder, necks, examples.inputs,
                                            Random(options.seed + start, 4)));
  };
  const bool all_pairs = plan.solver == NndpSolver::lbfgs;
  const auto trial = [&](Index start) {
    VectorF weights = weights_of(start);
    History history(all_pairs ? std::min(plan.max_iter, kTrialIterations) : plan.max_iter, nullptr,
                    context);
    return train(goal, supply, plan, weights, history, context).loss;
  };
  // A trial costs in proportion to rows times weights, and L-BFGS adds about 64 rows' worth.
  const Index affordable = 20'000'000 / (examples.size() + 64) / goal.network.n_weights();
  const Index usual = all_pairs ? std::clamp<Index>(affordable, 1, 16) : 1;
  return weights_of(best_start(options.n_init.value_or(usual), examples.size(), trial, context));
}

/// Eq. 9 and 10 on some rows.
Agreement agreement_on(const Rows& rows, const Matrix& map, const Selection& some, bool rescale,
                       const Context& context) {
  MetricOptions options;
  options.rescale = rescale;
  return measure_agreement(rows, map, some.ids, some.weights, options, context);
}

/// Sets the model's centre, rotation and scale, and the result's embedding and error.
void finish_map(NndpFit& fit, const Rows& rows, const Selection& selection, const Goal& goal,
                bool rescale, const Context& context) {
  NndpModel& model = fit.model;
  Necks necks = encode(model, rows, context);
  const Selection measured = selection.sample(kMeasuredRows, Random(0));
  Orientation orientation =
      orient(necks.values, selection, measured, row_keys(rows, measured.ids, context), context);
  model.centre = std::move(orientation.centre);
  model.rotation = std::move(orientation.rotation);

  RowIds near;
  for (RowId at = 0; at < measured.size(); ++at) {
    if (necks.excess[measured.ids[at]] == 0) near.push_back(at);
  }
  model.scale = goal.gain * model.unit;
  std::optional<double> error;
  if (rescale && near.size() >= 2) {
    const Agreement agreement =
        agreement_on(rows, necks.values, measured.subset(near), true, context);
    if (agreement.scale > 0) model.scale = agreement.scale;
    if (near.size() == measured.ids.size()) error = agreement.error;
  }
  fit.result.embedding = to_places(model, std::move(necks), context);
  fit.result.distance_error =
      error ? *error : agreement_on(rows, fit.result.embedding, measured, true, context).error;
}

}  // namespace
}  // namespace nndp

NndpFit fit_nndp(const Rows& rows, const Vector& sample_weight, const NndpOptions& options,
                 const Context& context, const NndpModel* start) {
  using namespace nndp;
  check_options(options);
  const Selection selection = distinct_rows(rows, sample_weight, context);
  NndpFit fit{start ? resumed_model(*start, options) : new_model(rows, selection, options, context),
              {}};
  NndpModel& model = fit.model;
  model.moments = {};
  model.n_updates = 0;

  const Source source(model, rows, selection, choose_solver(options, selection.size()), options,
                      context);
  const Supply supply = source.supply();
  const Goal goal = nndp_goal(model, supply.examples, selection.population, options);
  Plan plan = plan_training(options, goal, selection.size());
  if (start) plan.alpha = plan.alpha.value_or(0);
  VectorF weights = start ? joined(model.encoder, model.decoder)
                          : first_weights(goal, supply, plan, options, context);
  History history(plan.max_iter, "training", context, options.callback);
  const Outcome outcome = train(goal, supply, plan, weights, history, context);
  model.encoder = weights.head(goal.network.n_weights());
  model.decoder = weights.tail(weights.size() - model.encoder.size());
  fit_decoder(model, goal, supply.examples, plan, context);

  // Sammon's loss has set its own best scale, which eq. 9 would undo.
  finish_map(fit, rows, selection, goal, !options.sammon || plan.alpha == 1.0, context);
  fit.result.loss_curve = history.losses();
  fit.result.converged = outcome.converged || history.was_stopped();
  fit.result.solver = plan.solver;
  return fit;
}

NndpFit update_nndp(const NndpModel& model, const Rows& rows, const Vector& sample_weight,
                    const NndpOptions& options, const Context& context) {
  using namespace nndp;
  check_options(options);
  require(options.geodesic_neighbors == 0, "Geodesic distances need all rows at once.");
  const Selection selection = weighted_rows(rows.rows(), sample_weight);
  NndpFit fit{resumed_model(model, options), {}};
  const Source source(model, rows, selection, NndpSolver::adam, options, context);
  const Supply supply = source.supply();
  const Goal goal = nndp_goal(model, supply.examples, selection.population, options);
  const Plan plan = plan_training(options, goal, selection.size());
  const Index n_steps = (selection.size() + plan.batch_size - 1) / plan.batch_size;
  const Index n_encoder = model.encoder.size();
  const Index n_decoder = model.decoder.size();
  MatrixF& moments = fit.model.moments;
  if (moments.size() == 0) moments.setZero(2, n_encoder + n_decoder);

  // The stream has no known end, so the rate rises briefly and then falls as 1 / sqrt(steps).
  const auto run = [&](Adam& adam, VectorF& weights, History& history) {
    adam.n_steps = model.n_updates;
    while (history.may_go_on()) {
      const auto steps = static_cast<double>(adam.n_steps + 1);
      const double rate = 0.2 * plan.rate * std::min(steps / 20, 1 / std::sqrt(1 + steps / 200));
      history.add(adam.step(weights, plan.alpha.value_or(0), rate, context), n_steps);
    }
  };
  const Random random(options.seed + model.n_updates, 1);
  History history(n_steps, "training", context, options.callback);
  VectorF weights = joined(model.encoder, model.decoder);
  Adam adam(goal, supply, plan.batch_size, random);
  adam.moments = moments;
  run(adam, weights, history);
  moments = adam.moments;
  fit.model.encoder = weights.head(n_encoder);
  fit.model.decoder = weights.tail(n_decoder);
  fit.model.n_updates = adam.n_steps;

  if (plan.alpha.value_or(0) == 0) {
    const Examples regression = decoder_examples(fit.model, supply.examples, context);
    const Supply necks{regression, {}};
    const Goal rebuilding = decoder_goal(goal);
    Adam follower(rebuilding, necks, plan.batch_size, random);
    follower.moments = moments.rightCols(n_decoder);
    History steps(history.size(), "training the decoder", context);
    run(follower, fit.model.decoder, steps);
    moments.rightCols(n_decoder) = follower.moments;
  }

  fit.result.embedding = transform(fit.model, rows, context);
  fit.result.distance_error =
      agreement_on(rows, fit.result.embedding, selection.sample(kMeasuredRows / 4, Random(0)), true,
                   context)
          .error;
  fit.result.loss_curve = history.losses();
  fit.result.solver = NndpSolver::adam;
  return fit;
}

}  // namespace lowdim
