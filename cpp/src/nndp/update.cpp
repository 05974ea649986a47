// One pass over a further chunk of a stream.

#include <algorithm>
#include <cmath>

#include "nndp/decoder.hpp"
#include "nndp/source.hpp"
#include "nndp/start.hpp"

namespace lowdim {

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
      source
          .agreement(fit.result.embedding, Random(0).sample(source.measured().size(), 512), context)
          .error;
  fit.result.loss_curve = history.losses();
  fit.result.solver = NndpSolver::adam;
  return fit;
}

}  // namespace lowdim
