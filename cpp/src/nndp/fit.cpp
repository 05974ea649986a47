// The steps of an NNDP fit.

#include <algorithm>

#include "base/row_ids.hpp"
#include "layout/orientation.hpp"
#include "nndp/decoder.hpp"
#include "nndp/path_set.hpp"
#include "nndp/selection.hpp"
#include "nndp/start.hpp"

namespace lowdim {
namespace nndp {
namespace {

/// The encoder of each start.
using StartWeights = std::function<VectorF(Index start)>;

NndpModel new_model(const FitRows& rows, const NndpPlan& plan, const NndpOptions& options,
                    const Context& context) {
  NndpModel model;
  model.network = options.network;
  model.metric = options.metric;
  model.hidden_layer_sizes = plan.hidden_layer_sizes;
  model.centre.setZero(options.n_components);
  fit_scaling(rows.viewed, rows.selection, plan.inputs, model, context);
  return model;
}

/// An encoder that gives `map` for the examples.
VectorF taught_encoder(const Autoencoder& networks, const Examples& examples, const MatrixF& map,
                       Schedule schedule, Random random, const Context& context) {
  VectorF weights = regression_start(networks.encoder, examples.inputs, map, random, context);
  const Examples lesson{examples.inputs, examples.weights, Outputs{map}};
  schedule.alpha = 0;
  History history(schedule.max_iter, "unrolling", context);
  train(*regression_objective(networks.encoder, radius_about(map, networks.centre)), {lesson},
        schedule, weights, history, context);
  return weights;
}

/// The weights to train: the best of several starts, with a decoder if the loss has a use for one.
VectorF first_weights(const Autoencoder& networks, const Objective& objective,
                      const ExamplePool& pool, const StartWeights& encoder_of, const NndpPlan& plan,
                      const Context& context) {
  const MatrixF& inputs = pool.examples.inputs;
  const auto weights_of = [&](Index start) {
    VectorF encoder = encoder_of(start);
    if (plan.training.alpha == 0.0) return encoder;
    const MatrixF necks = predict(networks.encoder, encoder.data(), inputs, context);
    return joined(encoder, regression_start(networks.decoder, necks, inputs,
                                            Random(plan.training.seed + start, 4), context));
  };
  const auto trial = [&](Index start) {
    VectorF weights = weights_of(start);
    History history(plan.trial_iterations, nullptr, context);
    return train(objective, pool, plan.training, weights, history, context).loss;
  };
  return weights_of(best_start(plan.starts, trial, context));
}

/// Sets the model's centre, rotation and scale, and the result's embedding and error.
void finish_map(NndpFit& fit, const FitRows& rows, const TrainingSet& set, bool rescale,
                const Context& context) {
  NndpModel& model = fit.model;
  Necks necks = set.necks(model, context);
  const WeightedRows& measured = set.measured();
  Orientation orientation = orient(necks.values, rows.selection, measured,
                                   row_keys(rows.viewed, measured.ids, context), context);
  model.centre = std::move(orientation.centre);
  model.rotation = std::move(orientation.rotation);

  RowIds near;
  for (RowId at = 0; at < measured.size(); ++at) {
    if (necks.excess[measured.ids[at]] == 0) near.push_back(at);
  }
  model.scale = neck_gain(model) * set.unit();
  std::optional<double> error;
  if (rescale && near.size() >= 2) {
    const Agreement agreement = set.agreement(necks.values, near, context);
    if (agreement.scale > 0) model.scale = agreement.scale;
    if (near.size() == measured.ids.size()) error = agreement.error;
  }
  fit.result.embedding = to_places(model, std::move(necks), context);
  fit.result.distance_error =
      error ? *error
            : set.agreement(fit.result.embedding, all_rows(measured.size()), context).error;
}

/// Trains the encoder, from its present weights if it has any, and then the decoder.
void learn(NndpFit& fit, const FitRows& rows, const TrainingSet& set, const MatrixF* first_map,
           const NndpPlan& plan, const NndpOptions& options, const Context& context) {
  NndpModel& model = fit.model;
  const ExamplePool pool = set.pool();
  const Autoencoder networks = autoencoder_of(model, pool.examples);
  const auto objective =
      nndp_objective(networks, plan.loss, rows.selection.population, options.cache_size);
  const auto start_from = [&](const StartWeights& encoder_of) {
    return first_weights(networks, *objective, pool, encoder_of, plan, context);
  };
  VectorF weights;
  if (model.encoder.size() > 0) {
    weights = joined(model.encoder, model.decoder);
  } else if (first_map) {
    weights = start_from([&](Index start) {
      return taught_encoder(networks, pool.examples, *first_map, plan.training,
                            Random(options.seed, 16 + start), context);
    });
  } else {
    weights = start_from(EncoderStarts(networks, pool.examples, options.seed, context));
  }
  History history(plan.training.max_iter, "training", context, options.callback);
  const Outcome outcome = train(*objective, pool, plan.training, weights, history, context);
  model.encoder = weights.head(networks.encoder.n_weights());
  model.decoder = weights.tail(weights.size() - model.encoder.size());
  fit_decoder(model, networks, pool.examples, plan.decoder, context);

  finish_map(fit, rows, set, plan.rescale, context);
  fit.result.loss_curve = history.losses();
  fit.result.converged = outcome.converged || history.was_stopped();
  fit.result.solver = plan.training.solver;
  fit.result.plan = summary(plan, model, options);
}

}  // namespace
}  // namespace nndp

NndpFit fit_nndp(const Rows& given, const Vector& sample_weight, const NndpOptions& options,
                 const Context& context, const NndpModel* start) {
  using namespace nndp;
  check_options(options);
  require(!options.metric.is_precomputed(), "fit_nndp takes rows; for a table, fit_nndp_table.");
  FitRows rows{given, options.metric.view(given), {}, {}};
  rows.selection = canonical_rows(rows.viewed, sample_weight, kMostSortedRows, context);
  RowFacts facts{rows.selection.size(), given.cols(), start != nullptr};
  NndpPlan plan = plan_nndp(facts, options);

  NndpFit fit{start ? resumed_model(*start, options) : new_model(rows, plan, options, context), {}};
  NndpModel& model = fit.model;
  model.moments = {};
  model.n_updates = 0;
  facts.n_inputs = Network::encoder_of(model).n_inputs();
  choose_learnable(rows, model, plan.targets, context);
  facts.n_learnable = rows.learnable.size();
  plan = plan_nndp(facts, options);

  if (plan.targets == Targets::paths) {
    const PathSet set(rows, model, plan, options.geodesic_neighbors, context);
    // A geodesic map can be far longer than the rows are wide, and all of it must map back.
    model.reach = std::max(model.reach, set.longest_path() / model.unit);
    fit.result.n_parts = set.n_parts();
    learn(fit, rows, set, &set.first_map(), plan, options, context);
  } else {
    if (!start) model.stretch = metric_stretch(rows, model, context);
    learn(fit, rows, *direct_set(rows, model, plan, context), nullptr, plan, options, context);
  }
  return fit;
}

}  // namespace lowdim
