#include "eigs/choice.hpp"

#include <algorithm>
#include <cmath>

#include "base/memory.hpp"
#include "base/require.hpp"
#include "eigs/ordering.hpp"

namespace lowdim::eigs {
namespace {

/// A large factorisation gets through this many products in one unit of a `WorkLimit`.
constexpr double kProductsPerWork = 36;
/// Ordering, clearing and assembling take this many for each entry of a factor.
constexpr double kWorkPerEntry = 24;
/// The solves with each four vectors that a search takes: 5 if they are hard, and 12 if easy.
constexpr double kUsualSolves = 8;
/// No iteration ends within this many products with the matrix, so cheaper factors are not raced.
/// A squared problem takes twice the solves, and each costs twice as much with its preconditioner.
constexpr double kFewestProducts = 600;
/// After a stall, factors are worth this many times the work that has been spent.
constexpr double kRescueFactor = 30;
/// Smaller factors take no more than the rest of a fit, so iterating would save nothing.
constexpr double kSmallFactorBytes = 16e6;

double solves_for(Index count) {
  const Index n_quads = count / kQuad + 1;
  return kUsualSolves * static_cast<double>(n_quads);
}

}  // namespace

SparseSearch::SparseSearch(Problem& problem, const EigenOptions& options, const Context& context)
    : problem_(problem), options_(options), context_(context) {
  context.report("ordering", 0, 0);
  order_ = breadth_first(problem.matrix, context);
  problem.renumber(order_, context);
  if (options.eigen_solver != EigenSolver::iterative) {
    pattern_ = pattern_of(problem.matrix, !problem.squared, context);
  }
}

std::optional<RitzPairs> SparseSearch::iterate(Index count, double most_work) {
  WorkLimit limit{most_work, sides() * solves_for(count), [&] { return direct_work(count); }};
  std::optional<RitzPairs> pairs;
  try {
    pairs = solve_iteratively(problem_, count, options_, limit, context_);
  } catch (const WorkLimit::Reached&) {
    pairs.reset();
  }
  spent_ += limit.spent;
  return pairs;
}

double SparseSearch::predict_bytes() {
  if (!elimination_) {
    const RowIds turns = fill_reducing_order(pattern_, context_);
    if (turns.empty()) return HUGE_VAL;
    elimination_ = eliminate(pattern_, turns, context_);
  }
  const RowIds& counts = elimination_->counts;
  const double tallest = *std::max_element(counts.begin(), counts.end());
  return 8 * (sides() * elimination_->n_entries() + 2 * tallest * tallest);
}

double SparseSearch::direct_work(Index count) {
  const double bytes = predict_bytes();
  if (!elimination_ || (bytes >= kSmallFactorBytes && bytes >= 0.6 * usable_memory()))
    return HUGE_VAL;
  return sides() * (elimination_->n_products() / kProductsPerWork +
                    (kWorkPerEntry + 2 * solves_for(count)) * elimination_->n_entries());
}

RitzPairs SparseSearch::factorise(Index count) {
  require(elimination_.has_value(), "The neighbour graph is too large to factorise.");
  if (!factored_ && elimination_) {
    pattern_ = {};
    problem_.renumber(elimination_->order, context_);
    const RowIds local = order_;
    for (Index at = 0; at < problem_.size(); ++at) order_[at] = local[elimination_->order[at]];
    factored_ = factored_search(problem_, *elimination_, options_, context_);
  }
  return factored_(count);
}

RitzPairs SparseSearch::solve(Index count) {
  if (factored_) return factored_(count);
  WorkLimit none;
  if (options_.eigen_solver == EigenSolver::iterative) {
    return solve_iteratively(problem_, count, options_, none, context_);
  }
  if (options_.eigen_solver == EigenSolver::direct) {
    const double bytes = predict_bytes();
    require(bytes < kSmallFactorBytes || bytes < usable_memory(), "eigen_solver='direct' needs ",
            bytes / 1e9, " GB for this neighbour graph, more than the process may use; use 'auto' ",
            "or 'iterative'.");
    return factorise(count);
  }

  const double least_iteration = kFewestProducts * sides() * sides() * solves_for(count) /
                                 kUsualSolves * static_cast<double>(problem_.matrix.offsets.back());
  // Where the factors must be large, even ordering them takes long, so a guess comes first.
  const double least_direct = sides() * least_products(pattern_, context_) / kProductsPerWork;
  const double most = least_direct > least_iteration ? 3 * least_direct : direct_work(count);
  if (const auto pairs = most > least_iteration ? iterate(count, most) : std::nullopt) {
    const double worth = kRescueFactor * spent_;
    if (pairs->solve_error <= options_.tol || least_direct > worth || direct_work(count) > worth)
      return *pairs;
  }
  return factorise(count);
}

}  // namespace lowdim::eigs
