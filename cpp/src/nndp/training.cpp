#include "nndp/training.hpp"

#include <algorithm>
#include <cmath>

#include "nndp/lbfgs.hpp"

namespace lowdim::nndp {
namespace {

constexpr Index kMostLbfgsRows = 400;
constexpr double kFirstAlpha = 0.9;
/// Adam's plateau is judged on this many fixed rows, after each window of this many steps.
constexpr Index kMonitorRows = 512;
constexpr Index kAdamWindow = 100;

Plateau plateau_of(const Goal& goal, const Plan& plan) {
  return {plan.tol, 1e-3 * goal.radius * goal.radius};
}

Outcome train_on_all_pairs(const Goal& goal, const Examples& examples, const Plan& plan,
                           VectorF& weights, History& history, const Context& context) {
  Objective objective(goal);
  objective.set_examples(examples);
  const auto descend = [&](double alpha, Index limit) {
    VectorF moving = weights.head(alpha > 0 ? weights.size() : goal.network.n_weights());
    const auto function = [&](const VectorF& point, VectorF& gradient) {
      return objective.evaluate(point, alpha, gradient, context);
    };
    const Outcome outcome = lbfgs(function, moving, limit, plateau_of(goal, plan), history);
    weights.head(moving.size()) = moving;
    return outcome;
  };
  // L-BFGS needs a loss that stands still, so alpha falls in stairs.
  const Index stair = plan.alpha ? 0 : std::min<Index>(15, plan.max_iter / 6);
  for (int left = 3; left > 0 && stair > 0; --left) descend(kFirstAlpha * left / 3, stair);
  return descend(plan.alpha.value_or(0), plan.max_iter);
}

Outcome train_on_batches(const Goal& goal, const Supply& supply, const Plan& plan, VectorF& weights,
                         History& history, const Context& context) {
  Adam adam(goal, supply, plan.batch_size, Random(plan.seed, 1));
  const Examples watched = supply.examples.sample(kMonitorRows, Random(plan.seed, 2));
  Objective monitor(goal);
  monitor.set_examples(watched);
  const auto watched_loss = [&] {
    VectorF gradient;
    return monitor.evaluate(weights, plan.alpha.value_or(0), gradient, context).value;
  };

  const Index most_hold = plan.max_iter / 2;
  const auto opening = static_cast<double>(std::min(plan.least_hold, most_hold) + 1);
  const auto step = [&](double share_of_rate, Index planned) {
    const double progress = static_cast<double>(history.size() + 1) / opening;
    const double alpha = plan.alpha.value_or(kFirstAlpha * std::max(0.0, 1 - 2 * progress));
    const double rate = plan.rate * std::min(share_of_rate, 5 * progress);
    history.add(adam.step(weights, alpha, rate, context), planned);
  };

  bool converged = false;
  double before = std::numeric_limits<double>::infinity();
  Index hold = std::min(most_hold, std::max<Index>(plan.least_hold - kAdamWindow, 0));
  while (true) {
    while (history.size() < hold && history.may_go_on()) {
      step(1, 2 * std::min(most_hold, std::max(hold, plan.least_hold)));
    }
    const double now = watched_loss();
    converged = hold >= plan.least_hold && plateau_of(goal, plan).reached(before, now, kAdamWindow);
    if (converged || hold == most_hold || !history.may_go_on()) break;
    before = now;
    hold = std::min(most_hold, hold + kAdamWindow);
  }
  const Index total = converged ? 2 * hold : plan.max_iter;
  while (history.size() < total && history.may_go_on()) {
    step(static_cast<double>(total - history.size()) / static_cast<double>(total - hold), total);
  }
  return {watched_loss(), converged};
}

}  // namespace

NndpSolver choose_solver(const NndpOptions& options, Index n_rows) {
  if (options.solver != NndpSolver::automatic) return options.solver;
  return n_rows <= kMostLbfgsRows ? NndpSolver::lbfgs : NndpSolver::adam;
}

Plan plan_training(const NndpOptions& options, const Goal& goal, Index n_rows) {
  const bool fast = goal.network.has_linear_path();
  Plan plan;
  plan.solver = choose_solver(options, n_rows);
  // The linear path starts as PCA, which is where a spell of reconstruction would have led it.
  plan.alpha = fast ? options.alpha.value_or(0) : options.alpha;
  plan.seed = options.seed;
  plan.batch_size = options.batch_size.value_or(n_rows > 20000 ? 512 : 256);
  plan.rate = fast ? 0.01 : 0.03;
  // More rows hold finer detail to learn, up to what the network can follow.
  const double growth = std::clamp(std::sqrt(static_cast<double>(n_rows) / 2000), 1.0, 3.0);
  plan.least_hold = static_cast<Index>((fast ? 350 : 700) * growth);
  const bool all_pairs = plan.solver == NndpSolver::lbfgs;
  plan.max_iter = options.max_iter.value_or(all_pairs ? 5000 : 20000);
  plan.tol = options.tol.value_or(all_pairs ? 5e-5 : 2e-4);
  return plan;
}

Outcome train(const Goal& goal, const Supply& supply, const Plan& plan, VectorF& weights,
              History& history, const Context& context) {
  return plan.solver == NndpSolver::lbfgs
             ? train_on_all_pairs(goal, supply.examples, plan, weights, history, context)
             : train_on_batches(goal, supply, plan, weights, history, context);
}

Index best_start(Index n_starts, Index n_rows, const std::function<double(Index)>& trial,
                 const Context& context) {
  if (n_starts == 1) return 0;
  Vector losses(n_starts);
  const auto try_starts = [&](Index begin, Index end) {
    for (Index start = begin; start < end; ++start) losses[start] = trial(start);
  };
  context.parallel_for(n_starts, n_rows <= 2 * kMostLbfgsRows ? 1 : n_starts, try_starts,
                       "choosing a start");
  // A later start must be clearly better, or equal maps would take turns from seed to seed.
  Index best = 0;
  for (Index start = 1; start < n_starts; ++start) {
    if (losses[start] < 0.999 * losses[best]) best = start;
  }
  return best;
}

void check_options(const NndpOptions& options) {
  require(options.n_components >= 1 && options.n_components <= kNndpMaxComponents,
          "n_components must be from 1 to ", kNndpMaxComponents, ", got ", options.n_components,
          ".");
  const double alpha = options.alpha.value_or(0);
  require(alpha >= 0 && alpha <= 1, "alpha must be from 0 to 1, got ", alpha, ".");
  require(options.batch_size.value_or(2) >= 2, "batch_size must be at least 2.");
  require(options.max_iter.value_or(1) >= 1, "max_iter must be at least 1.");
  require(options.n_init.value_or(1) >= 1, "n_init must be at least 1.");
  require(options.tol.value_or(0) >= 0, "tol must not be negative.");
  require(options.cache_size >= 0, "cache_size must not be negative.");
}

}  // namespace lowdim::nndp
