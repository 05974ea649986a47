#include "nndp/decoder.hpp"

#include <algorithm>

#include "base/row_ids.hpp"
#include "nndp/start.hpp"

namespace lowdim::nndp {
namespace {

/// A decoder can learn few rows by heart, and then rebuilds others worse than PCA does. So it is
/// trained on four rows in five for as long as the fifth gains, and then briefly on all.
void fit_to_few_rows(const Objective& objective, const Examples& examples, const DecoderPlan& plan,
                     VectorF& weights, const Context& context) {
  const auto descend = [&](const Examples& some, VectorF& moving, Index iterations) {
    History history(iterations, "training the decoder", context);
    return train(objective, {some}, plan.schedule, moving, history, context).converged;
  };
  RowIds order = all_rows(examples.size());
  Random(plan.schedule.seed, 5).shuffle(order);
  const Index n_held = plan.n_held_out;
  if (n_held == 0) {
    descend(examples, weights, 200);
    return;
  }
  Examples held;
  Examples seen;
  held.gather(examples, order.data(), n_held);
  seen.gather(examples, order.data() + n_held, examples.size() - n_held);
  const auto judge = objective.fresh();
  judge->set_examples(held);
  VectorF trial = weights;
  VectorF gradient;
  double best = judge->evaluate(weights, 0, gradient, context).value;
  Index best_spell = 0;
  bool converged = false;
  for (Index spell = 10; spell <= 320 && spell <= 4 * std::max<Index>(best_spell, 10) && !converged;
       spell *= 2) {
    converged = descend(seen, trial, spell);
    const double loss = judge->evaluate(trial, 0, gradient, context).value;
    if (loss >= best) continue;
    best = loss;
    best_spell = spell;
    weights = trial;
  }
  descend(examples, weights, 2 + best_spell / 2);
}

}  // namespace

Examples decoder_examples(const NndpModel& model, const Examples& examples,
                          const Context& context) {
  return {predict(Network::encoder_of(model), model.encoder.data(), examples.inputs, context),
          examples.weights, Outputs{examples.inputs}};
}

void fit_decoder(NndpModel& model, const Autoencoder& networks, const Examples& examples,
                 const DecoderPlan& plan, const Context& context) {
  const Examples regression = decoder_examples(model, examples, context);
  if (model.decoder.size() == 0) {
    model.decoder = regression_start(networks.decoder, regression.inputs, examples.inputs,
                                     Random(plan.schedule.seed, 4), context, plan.sharpness);
  }
  const auto objective = regression_objective(networks.decoder, networks.radius);
  if (plan.schedule.solver == NndpSolver::lbfgs) {
    fit_to_few_rows(*objective, regression, plan, model.decoder, context);
    return;
  }
  History history(plan.schedule.max_iter, "training the decoder", context);
  train(*objective, {regression}, plan.schedule, model.decoder, history, context);
}

}  // namespace lowdim::nndp
