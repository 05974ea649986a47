// The steps of an NNDP fit.

#include <algorithm>

#include "base/row_ids.hpp"
#include "nndp/decoder.hpp"
#include "nndp/mapping.hpp"
#include "nndp/orientation.hpp"
#include "nndp/source.hpp"
#include "nndp/start.hpp"

namespace lowdim {
namespace nndp {
namespace {

/// The iterations of L-BFGS that each start gets to show its worth.
constexpr Index kTrialIterations = 100;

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

/// An encoder that gives the examples' outputs.
VectorF taught_encoder(const Goal& goal, const Supply& supply, Plan plan, Random random,
                       const Context& context) {
  const Examples& examples = supply.examples;
  VectorF weights =
      regression_start(goal.network, examples.inputs, examples.outputs, random, context);
  const Goal regression{goal.network, std::nullopt, radius_about(examples.outputs, goal.centre)};
  plan.alpha = 0;
  History history(plan.max_iter, "unrolling", context);
  train(regression, supply, plan, weights, history, context);
  return weights;
}

/// The weights to train: the best of several starts, with a decoder if the loss has a use for one.
VectorF first_weights(const Goal& goal, const Supply& supply, const Plan& plan,
                      const NndpOptions& options, const Context& context) {
  const Examples& examples = supply.examples;
  const EncoderStarts starts(goal, examples, options.seed, context);
  const bool has_map = examples.outputs.size() > 0;
  const auto weights_of = [&](Index start) {
    VectorF encoder =
        has_map ? taught_encoder(goal, supply, plan, Random(options.seed, 16 + start), context)
                : starts.weights(start);
    if (plan.alpha == 0.0) return encoder;
    const MatrixF necks = predict(goal.network, encoder.data(), examples.inputs, context);
    return joined(encoder, regression_start(*goal.decoder, necks, examples.inputs,
                                            Random(options.seed + start, 4), context));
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
  const Index usual = all_pairs && !has_map ? std::clamp<Index>(affordable, 1, 16) : 1;
  return weights_of(best_start(options.n_init.value_or(usual), examples.size(), trial, context));
}

/// Sets the model's centre, rotation and scale, and the result's embedding and error.
void finish_map(NndpFit& fit, const Rows& rows, const Selection& selection, const Source& source,
                const Goal& goal, bool rescale, const Context& context) {
  NndpModel& model = fit.model;
  Necks necks = source.necks(model, context);
  const Selection& measured = source.measured();
  Orientation orientation =
      orient(necks.values, selection, measured, row_keys(rows, measured.ids, context), context);
  model.centre = std::move(orientation.centre);
  model.rotation = std::move(orientation.rotation);

  RowIds near;
  for (RowId at = 0; at < measured.size(); ++at) {
    if (necks.excess[measured.ids[at]] == 0) near.push_back(at);
  }
  model.scale = goal.gain * source.unit();
  std::optional<double> error;
  if (rescale && near.size() >= 2) {
    const Agreement agreement = source.agreement(necks.values, near, context);
    if (agreement.scale > 0) model.scale = agreement.scale;
    if (near.size() == measured.ids.size()) error = agreement.error;
  }
  fit.result.embedding = to_places(model, std::move(necks), context);
  fit.result.distance_error =
      error ? *error
            : source.agreement(fit.result.embedding, all_rows(measured.size()), context).error;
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
  // A geodesic map can be far longer than the rows are wide, and all of it must map back.
  model.reach = std::max(model.reach, source.longest_path() / model.unit);
  if (start || options.geodesic_neighbors > 0) plan.alpha = plan.alpha.value_or(0);
  VectorF weights = start ? joined(model.encoder, model.decoder)
                          : first_weights(goal, supply, plan, options, context);
  History history(plan.max_iter, "training", context, options.callback);
  const Outcome outcome = train(goal, supply, plan, weights, history, context);
  model.encoder = weights.head(goal.network.n_weights());
  model.decoder = weights.tail(weights.size() - model.encoder.size());
  fit_decoder(model, goal, supply.examples, plan, context);

  // Sammon's loss has set its own best scale, which eq. 9 would undo.
  finish_map(fit, rows, selection, source, goal, !options.sammon || plan.alpha == 1.0, context);
  fit.result.loss_curve = history.losses();
  fit.result.converged = outcome.converged || history.was_stopped();
  fit.result.solver = plan.solver;
  fit.result.n_parts = source.n_parts();
  return fit;
}

}  // namespace lowdim
