#include "eigs/krylov.hpp"

#include <cmath>
#include <utility>

#include "base/ordered_sum.hpp"
#include "base/random.hpp"

namespace lowdim::eigs {
namespace {

template <int Count>
using Sums = Eigen::Array<double, Count, kQuad, Eigen::RowMajor>;

/// Calls `step(row, sums)` on every row, and returns the sums.
template <int Count, class Step>
Sums<Count> sweep(Index size, const Context& context, const Step& step) {
  const auto term = [&](Index begin, Index end) {
    Sums<Count> sums = Sums<Count>::Zero();
    for (Index row = begin; row < end; ++row) step(row, sums);
    return sums;
  };
  return ordered_sum<Sums<Count>>(size, kRowChunk, Sums<Count>::Zero(), term, context);
}

/// The same, after the row of `out` has become that of matrix * x.
template <int Count, class Step>
Sums<Count> sweep_product(const Adjacency& matrix, const Quads& x, Quads& out,
                          const Context& context, const Step& step) {
  const auto term = [&](Index begin, Index end) {
    multiply_rows(matrix, begin, end, x, out);
    Sums<Count> sums = Sums<Count>::Zero();
    for (Index row = begin; row < end; ++row) step(row, sums);
    return sums;
  };
  return ordered_sum<Sums<Count>>(matrix.size(), kRowChunk, Sums<Count>::Zero(), term, context);
}

/// Follows the four residuals. A system stops moving once it is solved.
class Watch {
 public:
  Watch(const Quads& b, double goal, Index patience, WorkLimit& limit, double step_work)
      : start_(b.square().colwise().sum().max(1e-300)),
        goal_(goal),
        patience_(patience),
        limit_(limit),
        step_work_(step_work) {}

  /// Takes the squared residuals, and tells whether to go on.
  bool update(const Quad& squares) {
    limit_.spend(step_work_, step_work_ * static_cast<double>(step_));
    residuals_ = (squares / start_).sqrt();
    const double worst = residuals_.maxCoeff<Eigen::PropagateNaN>();
    if (worst < best_ / 2) {
      best_ = worst;
      best_step_ = step_;
    }
    return worst > goal_ && worst < 1e30 && ++step_ < 2 * best_step_ + patience_;
  }

  /// a / b for the systems that are still moving, and 0 for the others.
  Quad ratio(const Quad& a, const Quad& b) const {
    return (residuals_ > goal_ && b != 0).select(a / b, 0);
  }

  double error() const {
    const double worst = residuals_.maxCoeff<Eigen::PropagateNaN>();
    return worst <= goal_ ? 0 : worst < 1 ? worst : 1;
  }

 private:
  Quad start_;
  Quad residuals_ = Quad::Ones();
  double goal_;
  Index patience_;
  WorkLimit& limit_;
  double step_work_;
  double best_ = 1;
  Index best_step_ = 0;
  Index step_ = 0;
};

/// Weights with a larger share of negative ones are too far from a walk for incomplete factors.
constexpr double kNearlyWalk = 0.05;
/// Vectors that are constant on each group correct a smooth error too little (Braess 1995).
constexpr double kCoarseStride = 1.8;

}  // namespace

double product_work(const Adjacency& matrix) {
  return static_cast<double>(matrix.offsets.back() + 8 * matrix.size());
}

void WorkLimit::spend(double step, double of_solve) {
  spent += step;
  // What is spent is lost either way, so only the rest counts. A long search is likely to go on.
  const double needed = std::max(n_solves * of_solve - spent, spent / 1.5);
  if (needed > total && revised) total = std::exchange(revised, nullptr)();
  if (needed > total) throw Reached();
}

RootSolver::RootSolver(const Adjacency& matrix, const Context& context) : context_(context) {
  // Even if its factors are dense, the coarse solve then costs about as much as a product.
  const auto most = static_cast<Index>(std::sqrt(2 * static_cast<double>(matrix.offsets.back())));
  Aggregates groups = aggregates_of(matrix, most, context);
  order_ = std::move(groups.order);
  matrix_ = renumbered(matrix, order_, context);
  turned_ = transposed(matrix_, context);
  coarse_.emplace(matrix_, std::move(groups.starts), context);
  if (positive_share(matrix_) < kNearlyWalk) fine_.emplace(matrix_, context);
  if (fine_ && !fine_->are_stable()) fine_.reset();
}

Quad RootSolver::precondition(bool transpose, const Quads& x, Quads& out, Quads& rest) const {
  if (!fine_) return coarse_->apply(transpose, x, 1, 1, out, context_);
  coarse_->apply(transpose, x, 0, kCoarseStride, out, context_);
  context_.parallel_for(x.rows(), kRowChunk, [&](Index begin, Index end) {
    multiply_rows(transpose ? turned_ : matrix_, begin, end, out, rest);
    for (Index i = begin; i < end; ++i) rest.row(i) = x.row(i) - rest.row(i);
  });
  fine_->add_solution(transpose, rest, out, context_);
  return sweep<1>(x.rows(), context_, [&](Index i, Sums<1>& sums) { sums += out.row(i); }) /
         x.rows();
}

double RootSolver::solve(bool transpose, Quads& given, double goal, WorkLimit& limit) const {
  const Context& context = context_;
  const Adjacency& matrix = transpose ? turned_ : matrix_;
  const Index size = matrix.size();
  const double work = product_work(matrix) + coarse_->work() +
                      (fine_ ? static_cast<double>(matrix.offsets.back()) + fine_->work() : 0);
  Watch watch(given, goal, 3000, limit, 2 * work);
  const Vector shadow = Random(1).matrix(size, 1);
  Quads r = given(order_, Eigen::indexing::all);
  Quads x = Quads::Zero(size, kQuad);  // Before its correction.
  Quads p = x;
  Quads v = x;
  Quads t(size, kQuad);
  Quads corrected(size, kQuad);
  Quad rho = (r.colwise() * shadow.array()).colwise().sum();
  Quad beta = Quad::Zero();
  Quad omega = Quad::Zero();
  for (bool going = true; going;) {
    context.parallel_for(size, kRowChunk, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i)
        p.row(i) = r.row(i) + beta * (p.row(i) - omega * v.row(i));
    });
    Quad mean = precondition(transpose, p, corrected, t);
    const Quad alpha = watch.ratio(
        rho, sweep_product<1>(matrix, corrected, v, context, [&](Index i, Sums<1>& sums) {
          v.row(i) += mean;
          sums += shadow[i] * v.row(i);
        }));
    context.parallel_for(size, kRowChunk, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) r.row(i) -= alpha * v.row(i);
    });
    mean = precondition(transpose, r, corrected, t);
    const Sums<2> along =
        sweep_product<2>(matrix, corrected, t, context, [&](Index i, Sums<2>& sums) {
          t.row(i) += mean;
          sums.row(0) += t.row(i) * r.row(i);
          sums.row(1) += t.row(i).square();
        });
    omega = watch.ratio(along.row(0), along.row(1));
    const Sums<2> left = sweep<2>(size, context, [&](Index i, Sums<2>& sums) {
      x.row(i) += alpha * p.row(i) + omega * r.row(i);
      r.row(i) -= omega * t.row(i);
      sums.row(0) += shadow[i] * r.row(i);
      sums.row(1) += r.row(i).square();
    });
    going = watch.update(left.row(1));
    beta = watch.ratio(left.row(0) * alpha, rho * omega);
    rho = left.row(0);
  }
  precondition(transpose, x, corrected, t);
  if (corrected.allFinite()) given(order_, Eigen::indexing::all) = corrected;
  return watch.error();
}

double conjugate_gradients(const Definite& matrix, Quads& x, double goal, WorkLimit& limit,
                           const Context& context) {
  const Index size = x.rows();
  Watch watch(x, goal, 20000, limit, (matrix.inner ? 2 : 1) * product_work(*matrix.outer));
  const Vector scales = (matrix.diagonal.array() + matrix.shift).inverse();
  const Quads b = x;
  Quads r = x;
  Quads p = Quads::Zero(size, kQuad);
  Quads v(size, kQuad);
  Quads half(matrix.inner ? size : 0, kQuad);
  x.setZero();
  Quad rho = (r.square().colwise() * scales.array()).colwise().sum();
  Quad beta = Quad::Zero();
  for (bool going = true; going;) {
    context.parallel_for(size, kRowChunk, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) p.row(i) = scales[i] * r.row(i) + beta * p.row(i);
    });
    context.parallel_for(half.rows(), kRowChunk, [&](Index begin, Index end) {
      multiply_rows(*matrix.inner, begin, end, p, half);
    });
    const Quad alpha = watch.ratio(rho, sweep_product<1>(*matrix.outer, matrix.inner ? half : p, v,
                                                         context, [&](Index i, Sums<1>& sums) {
                                                           v.row(i) += matrix.shift * p.row(i);
                                                           sums += p.row(i) * v.row(i);
                                                         }));
    const Sums<2> left = sweep<2>(size, context, [&](Index i, Sums<2>& sums) {
      x.row(i) += alpha * p.row(i);
      r.row(i) -= alpha * v.row(i);
      sums.row(0) += scales[i] * r.row(i).square();
      sums.row(1) += r.row(i).square();
    });
    going = watch.update(left.row(1));
    beta = watch.ratio(left.row(0), rho);
    rho = left.row(0);
  }
  if (!x.allFinite()) x = b;
  return watch.error();
}

}  // namespace lowdim::eigs
