#include "nndp/training.hpp"

#include <algorithm>
#include <cmath>

#include "nndp/batches.hpp"
#include "optimize/lbfgs.hpp"

namespace lowdim::nndp {
namespace {

constexpr double kFirstAlpha = 0.9;
/// Adam's plateau is judged on this many fixed rows, after each window of this many steps.
constexpr Index kMonitorRows = 512;
constexpr Index kAdamWindow = 100;

Plateau plateau_of(const Objective& objective, const Schedule& schedule) {
  return {schedule.tol, 1e-3 * objective.radius() * objective.radius()};
}

Outcome train_on_all_pairs(const Objective& objective, const Examples& examples,
                           const Schedule& schedule, VectorF& weights, History& history,
                           const Context& context) {
  const auto on_all = objective.fresh();
  on_all->set_examples(examples);
  const auto descend = [&](double alpha, Index limit) {
    VectorF moving = weights.head(objective.n_weights(alpha));
    const auto function = [&](const VectorF& point, VectorF& gradient) {
      return on_all->evaluate(point, alpha, gradient, context);
    };
    const Outcome outcome =
        lbfgs(function, moving, limit, plateau_of(objective, schedule), history);
    weights.head(moving.size()) = moving;
    return outcome;
  };
  // L-BFGS needs a loss that stands still, so alpha falls in stairs.
  const Index stair = schedule.alpha ? 0 : std::min<Index>(15, schedule.max_iter / 6);
  for (int left = 3; left > 0 && stair > 0; --left) descend(kFirstAlpha * left / 3, stair);
  return descend(schedule.alpha.value_or(0), schedule.max_iter);
}

Outcome train_on_batches(const Objective& objective, const ExamplePool& pool,
                         const Schedule& schedule, VectorF& weights, History& history,
                         const Context& context) {
  BatchTrainer trainer(objective, pool, schedule.batch_size, Random(schedule.seed, 1));
  const Examples watched = pool.examples.sample(kMonitorRows, Random(schedule.seed, 2));
  const auto monitor = objective.fresh();
  monitor->set_examples(watched);
  const auto watched_loss = [&] {
    VectorF gradient;
    return monitor->evaluate(weights, schedule.alpha.value_or(0), gradient, context).value;
  };

  const Index most_hold = schedule.max_iter / 2;
  const auto opening = static_cast<double>(std::min(schedule.least_hold, most_hold) + 1);
  const auto step = [&](double share_of_rate, Index planned) {
    const double progress = static_cast<double>(history.size() + 1) / opening;
    const double alpha = schedule.alpha.value_or(kFirstAlpha * std::max(0.0, 1 - 2 * progress));
    const double rate = schedule.rate * std::min(share_of_rate, 5 * progress);
    history.add(trainer.step(weights, alpha, rate, context), planned);
  };

  bool converged = false;
  double before = std::numeric_limits<double>::infinity();
  Index hold = std::min(most_hold, std::max<Index>(schedule.least_hold - kAdamWindow, 0));
  while (true) {
    while (history.size() < hold && history.may_go_on()) {
      step(1, 2 * std::min(most_hold, std::max(hold, schedule.least_hold)));
    }
    const double now = watched_loss();
    converged = hold >= schedule.least_hold &&
                plateau_of(objective, schedule).reached(before, now, kAdamWindow);
    if (converged || hold == most_hold || !history.may_go_on()) break;
    before = now;
    hold = std::min(most_hold, hold + kAdamWindow);
  }
  const Index total = converged ? 2 * hold : schedule.max_iter;
  while (history.size() < total && history.may_go_on()) {
    step(static_cast<double>(total - history.size()) / static_cast<double>(total - hold), total);
  }
  return {watched_loss(), converged};
}

}  // namespace

Outcome train(const Objective& objective, const ExamplePool& pool, const Schedule& schedule,
              VectorF& weights, History& history, const Context& context) {
  return schedule.solver == NndpSolver::lbfgs
             ? train_on_all_pairs(objective, pool.examples, schedule, weights, history, context)
             : train_on_batches(objective, pool, schedule, weights, history, context);
}

}  // namespace lowdim::nndp
