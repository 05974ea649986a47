#include "nndp/decoder.hpp"

#include <algorithm>

#include "base/row_ids.hpp"
#include "nndp/start.hpp"

namespace lowdim::nndp {
namespace {

/// A decoder can learn few rows by heart, and then rebuilds others worse than PCA does. So it is
/// trained on four rows in five for as long as the fifth gains, and then briefly on all.
void fit_to_few_rows(const Goal& goal, const Examples& examples, const Plan& plan, VectorF& weights,
                     const Context& context) {
  const auto descend = [&](const Examples& some, VectorF& moving, Index iterations) {
    History history(iterations, "training the decoder", context);
    return train(goal, {some, {}}, plan, moving, history, context).converged;
  };
  RowIds order = all_rows(examples.size());
  Random(plan.seed, 5).shuffle(order);
  const Index n_held = examples.size() / 5;
  if (n_held < 3) {
    descend(examples, weights, 200);
    return;
  }
  Examples held;
  Examples seen;
  held.gather(examples, order.data(), n_held);
  seen.gather(examples, order.data() + n_held, examples.size() - n_held);
  Objective judge(goal);
  judge.set_examples(held);
  VectorF trial = weights;
  VectorF gradient;
  double best = judge.evaluate(weights, 0, gradient, context).value;
  Index best_spell = 0;
  bool converged = false;
  for (Index spell = 10; spell <= 320 && spell <= 4 * std::max<Index>(best_spell, 10) && !converged;
       spell *= 2) {
    converged = descend(seen, trial, spell);
    const double loss = judge.evaluate(trial, 0, gradient, context).value;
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
  Examples regression;
  regression.inputs =
      predict(Network::encoder_of(model), model.encoder.data(), examples.inputs, context);
  regression.outputs = examples.inputs;
  regression.weights = examples.weights;
  return regression;
}

Goal decoder_goal(const Goal& goal) {
  return {*goal.decoder, std::nullopt, goal.radius, goal.centre};
}

void fit_decoder(NndpModel& model, const Goal& goal, const Examples& examples, Plan plan,
                 const Context& context) {
  const Examples regression = decoder_examples(model, examples, context);
  if (model.decoder.size() == 0) {
    // Rows wind about as one moves along an unrolled map. Elsewhere, sharp units learn noise.
    const bool is_unrolled = examples.outputs.size() > 0 && model.centre.size() <= 3;
    model.decoder = regression_start(*goal.decoder, regression.inputs, regression.outputs,
                                     Random(plan.seed, 4), context, is_unrolled ? 4 : 1);
  }
  plan.solver = choose_solver({}, examples.size());
  plan.alpha = 0;
  plan.tol = 1e-3;
  if (plan.solver == NndpSolver::lbfgs) {
    fit_to_few_rows(decoder_goal(goal), regression, plan, model.decoder, context);
    return;
  }
  plan.batch_size = 256;
  // Sigmoids from a random start linger on a plateau before they learn.
  plan.least_hold = goal.network.has_linear_path() ? plan.least_hold / 3 : 2 * plan.least_hold;
  plan.max_iter = 4000;
  History history(plan.max_iter, "training the decoder", context);
  train(decoder_goal(goal), {regression, {}}, plan, model.decoder, history, context);
}

}  // namespace lowdim::nndp
