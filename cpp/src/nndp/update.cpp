// One pass over a further chunk of a stream.

#include <algorithm>
#include <cmath>

#include "nndp/batches.hpp"
#include "nndp/decoder.hpp"
#include "nndp/selection.hpp"
#include "nndp/start.hpp"
#include "nndp/training_set.hpp"

namespace lowdim {

NndpFit update_nndp(const NndpModel& model, const Rows& given, const Vector& sample_weight,
                    const NndpOptions& options, const Context& context) {
  using namespace nndp;
  check_options(options);
  require(options.geodesic_neighbors == 0, "Geodesic distances need all rows at once.");
  FitRows rows{given, options.metric.view(given), weighted_rows(given.rows(), sample_weight), {}};
  NndpFit fit{resumed_model(model, options), {}};
  choose_learnable(rows, model, Targets::inputs, context);
  NndpOptions by_adam = options;
  by_adam.solver = NndpSolver::adam;
  const NndpPlan plan = plan_nndp({rows.selection.size(), given.cols(), true,
                                   Network::encoder_of(model).n_inputs(), rows.learnable.size()},
                                  by_adam);
  const Schedule& schedule = plan.training;
  const auto set = direct_set(rows, model, plan, context);
  const ExamplePool pool = set->pool();
  const Autoencoder networks = autoencoder_of(model, pool.examples);
  const Index n_steps = (rows.selection.size() + schedule.batch_size - 1) / schedule.batch_size;
  const Index n_encoder = model.encoder.size();
  const Index n_decoder = model.decoder.size();
  MatrixF& moments = fit.model.moments;
  if (moments.size() == 0) moments.setZero(2, n_encoder + n_decoder);

  // The stream has no known end, so the rate rises briefly and then falls as 1 / sqrt(steps).
  const auto run = [&](const Objective& objective, const ExamplePool& examples, VectorF& weights,
                       History& history) {
    auto own_moments = moments.rightCols(weights.size());
    BatchTrainer trainer(objective, examples, schedule.batch_size,
                         Random(options.seed + model.n_updates, 1), {own_moments, model.n_updates});
    while (history.may_go_on()) {
      const auto steps = static_cast<double>(trainer.adam().n_steps + 1);
      const double rate =
          0.2 * schedule.rate * std::min(steps / 20, 1 / std::sqrt(1 + steps / 200));
      history.add(trainer.step(weights, *schedule.alpha, rate, context), n_steps);
    }
    own_moments = trainer.adam().moments;
  };
  History history(n_steps, "training", context, options.callback);
  VectorF weights = joined(model.encoder, model.decoder);
  run(*nndp_objective(networks, plan.loss, rows.selection.population, options.cache_size), pool,
      weights, history);
  fit.model.encoder = weights.head(n_encoder);
  fit.model.decoder = weights.tail(n_decoder);
  fit.model.n_updates += history.size();

  if (schedule.alpha == 0.0) {
    const Examples regression = decoder_examples(fit.model, pool.examples, context);
    History steps(history.size(), "training the decoder", context);
    run(*regression_objective(networks.decoder, networks.radius), {regression}, fit.model.decoder,
        steps);
  }

  fit.result.embedding = transform(fit.model, given, context);
  const RowIds judged = Random(0).sample(set->measured().size(), kMeasuredRows / 4);
  fit.result.distance_error = set->agreement(fit.result.embedding, judged, context).error;
  fit.result.loss_curve = history.losses();
  fit.result.solver = NndpSolver::adam;
  fit.result.plan = summary(plan, model, options);
  return fit;
}

}  // namespace lowdim
