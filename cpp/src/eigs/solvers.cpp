// The inverses that Lanczos runs on.

#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "eigs/factors.hpp"
#include "eigs/filter.hpp"
#include "eigs/krylov.hpp"
#include "eigs/problem.hpp"
#include "linalg/large_eigen.hpp"
#include "linalg/product.hpp"

namespace lowdim::eigs {
namespace {

/// Solves with a matrix or its transpose in place, and returns the error as `Inverse::apply` does.
/// It may be `slack` times as coarse as usual.
using Solve = std::function<double(Matrix& vectors, bool transposed, double slack)>;

/// Iterative solves are this many times as fine as the eigenvectors, until they are relaxed.
constexpr double kSolveMargin = 1e3;

class FactoredInverse : public Inverse {
 public:
  FactoredInverse(const Factors& factors, const Context& context)
      : factors_(factors), context_(context) {}

  double apply(Matrix& vectors) override {
    factors_.solve(vectors, false, context_);
    return 0;
  }

 private:
  const Factors& factors_;
  const Context& context_;
};

class IteratedInverse : public Inverse {
 public:
  IteratedInverse(const Definite& matrix, double goal, WorkLimit& limit, const Context& context)
      : matrix_(matrix), goal_(goal), limit_(limit), context_(context) {}

  double apply(Matrix& vectors) override {
    double error = 0;
    const auto solve_quads = [&](Quads& x) {
      error = std::max(error, conjugate_gradients(matrix_, x, goal_, limit_, context_));
    };
    change_rows(vectors, solve_quads, context_);
    return error;
  }

  /// Each solve rounds a value near the shift in its own way, in about the fifth digit.
  double widest_range() const override { return 1e3; }

 private:
  const Definite& matrix_;
  double goal_;
  WorkLimit& limit_;
  const Context& context_;
};

/// The pseudo-inverse of A^T A, from solves with the regular B = A + e e^T. B^-T e is A's left null
/// vector, and B solves every system of A or A^T that has a solution.
class SquaredInverse : public Inverse {
 public:
  SquaredInverse(Solve solve, const Matrix& left_null_vector, const Context& context)
      : solve_(std::move(solve)), left_(left_null_vector.normalized()), context_(context) {}

  double apply(Matrix& vectors) override {
    const double error = solve_(vectors, true, slack_);
    project_out(left_, vectors, context_);
    // Solves magnify whatever is left along a locked vector.
    if (left_.rows() > 1) project_out(left_, vectors, context_);
    return std::max(error, solve_(vectors, false, slack_));
  }

  void relax(double residual) override {
    // The errors of all the solves add up, so half the margin's digits are kept.
    slack_ = residual < 1 ? std::sqrt(std::min(1 / residual, kSolveMargin)) : 1;
  }

  void lock(const Matrix& vectors) override {
    Matrix partners = vectors;
    solve_(partners, true, 1);
    Random random(2);
    orthonormalize(left_, partners, random, context_);
    left_.conservativeResize(left_.rows() + partners.rows(), Eigen::NoChange);
    left_.bottomRows(partners.rows()) = partners;
  }

 private:
  Solve solve_;
  double slack_ = 1;
  Matrix left_;  // The left singular vectors that go with the known eigenvectors.
  const Context& context_;
};

RitzPairs inverted(RitzPairs pairs, double shift) {
  pairs.values = (pairs.values.array().inverse() - shift).max(0.0);
  pairs.resolution = 1e-3 * shift;
  return pairs;
}

/// A row on which many others depend, so that the left null vector is likely to be large there.
Index central_row(const Adjacency& matrix, const Context& context) {
  Index row = 0;
  visits(matrix, 3, context).maxCoeff(&row);
  return row;
}

/// The factors of B = A + e e^T, for the unit vector e of a pinned row.
class PinnedFactors {
 public:
  PinnedFactors(const Problem& problem, const Elimination& elimination, double tol,
                const Context& context)
      : matrix_(problem.matrix), context_(context), pin_(central_row(matrix_, context)) {
    for (int attempt = 0;; ++attempt) {
      left_ = RowVector::Unit(problem.size(), pin_);
      factors_.emplace(matrix_, left_.transpose(), false, 1e-16, elimination, context);
      solve(left_, true);
      // The entry at the pin is 1, and the largest magnifies the factors' error. A pin outside the
      // graph's closed class makes B singular, which raised pivots hide in part.
      Index peak = 0;
      const double size = left_.row(0).cwiseAbs().maxCoeff(&peak);
      const bool is_sound = factors_->is_exact() ? size * 1e-16 < tol : size <= 2;
      if (is_sound || attempt == 1) break;
      pin_ = peak;
    }
  }

  SquaredInverse inverse() {
    const auto exactly = [this](Matrix& vectors, bool transpose, double) {
      solve(vectors, transpose);
      return 0.0;
    };
    return {exactly, left_, context_};
  }

 private:
  void solve(Matrix& vectors, bool transpose) {
    const Matrix wanted = factors_->is_exact() ? Matrix() : vectors;
    factors_->solve(vectors, transpose, context_);
    for (int round = 0; round < 2 && !factors_->is_exact(); ++round) {
      if (!turned_) turned_ = transposed(matrix_, context_);
      Matrix missing = wanted - times(transpose ? *turned_ : matrix_, vectors, context_);
      missing.col(pin_) -= vectors.col(pin_);
      factors_->solve(missing, transpose, context_);
      vectors += missing;
    }
  }

  const Adjacency& matrix_;
  const Context& context_;
  Index pin_;
  std::optional<Factors> factors_;
  std::optional<Adjacency> turned_;
  Matrix left_;  // A's left null vector.
};

/// The relative residual at which iterative solves stop.
double solve_goal(const EigenOptions& options) {
  return std::max(options.tol / kSolveMargin, 1e-14);
}

std::optional<RitzPairs> iterate_on_root(const Problem& problem, Index count,
                                         const EigenOptions& options, WorkLimit& limit,
                                         const Context& context) {
  const RootSolver root(problem.matrix, context);
  const Solve solve = [&](Matrix& vectors, bool transpose, double slack) {
    double error = 0;
    const auto solve_quads = [&](Quads& x) {
      if (error > options.tol) return;
      error = std::max(error, root.solve(transpose, x, slack * solve_goal(options), limit));
    };
    change_rows(vectors, solve_quads, context);
    return error;
  };
  Matrix left = problem.null_vector;
  if (solve(left, true, 1) > options.tol) return {};
  SquaredInverse inverse(solve, left, context);
  RitzPairs pairs = lanczos(inverse, problem.null_vector, count, options, context);
  if (pairs.solve_error > options.tol) return {};
  return inverted(std::move(pairs), 0);
}

}  // namespace

RitzPairs solve_densely(const Problem& problem, Index count, const Context& context) {
  Matrix dense = Matrix::Zero(problem.size(), problem.size());
  for (Index row = 0; row < problem.size(); ++row) {
    for (Index at = problem.matrix.offsets[row]; at < problem.matrix.offsets[row + 1]; ++at) {
      dense(row, problem.matrix.targets[at]) += problem.matrix.values[at];
    }
  }
  if (problem.squared) dense = product(dense.transpose(), dense, context);
  // The null vector becomes the eigenvector of the largest value.
  const double top = 2 * dense.cwiseAbs().rowwise().sum().maxCoeff();
  dense += top * product(problem.null_vector.transpose(), problem.null_vector);
  const Eigenpairs all = large_symmetric_eigen(dense, context);
  const Index kept = std::min(problem.size() - 1, count + kQuad);
  RitzPairs pairs;
  pairs.vectors = all.vectors.rightCols(kept).rowwise().reverse().transpose();
  pairs.values = problem.energies(pairs.vectors, context);
  pairs.residuals = Vector::Zero(kept);
  pairs.n_iter = 1;
  return pairs;
}

Search factored_search(const Problem& problem, const Elimination& elimination,
                       const EigenOptions& options, const Context& context) {
  if (problem.squared) {
    auto factors = std::make_shared<PinnedFactors>(problem, elimination, options.tol, context);
    return [factors, &problem, &options, &context](Index count) {
      SquaredInverse inverse = factors->inverse();
      return inverted(lanczos(inverse, problem.null_vector, count, options, context), 0);
    };
  }
  const double shift = problem.noise();
  auto factors = std::make_shared<const Factors>(
      problem.matrix, Vector::Constant(problem.size(), shift), true, shift, elimination, context);
  return [factors, shift, &problem, &options, &context](Index count) {
    FactoredInverse inverse(*factors, context);
    return inverted(lanczos(inverse, problem.null_vector, count, options, context), shift);
  };
}

RitzPairs solve_iteratively(const Problem& problem, Index count, const EigenOptions& options,
                            WorkLimit& limit, const Context& context) {
  Definite definite{&problem.matrix, nullptr, 0, problem.diagonal()};
  definite.shift = (problem.squared ? 1e-13 : 1e-11) * definite.diagonal.mean();
  Adjacency turned;
  if (problem.squared) {
    if (auto pairs = iterate_on_root(problem, count, options, limit, context)) return *pairs;
    // BiCGSTAB fails where A has further null vectors. A^T A is slower, and does not mind them.
    turned = transposed(problem.matrix, context);
    definite.outer = &turned;
    definite.inner = &problem.matrix;
  } else if (positive_share(problem.matrix) == 0) {
    if (auto pairs = solve_by_filter(problem, count, options, limit, context)) return *pairs;
  }
  IteratedInverse inverse(definite, solve_goal(options), limit, context);
  return inverted(lanczos(inverse, problem.null_vector, count, options, context), definite.shift);
}

}  // namespace lowdim::eigs
