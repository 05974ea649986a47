#include "eigs/filter.hpp"

#include <algorithm>
#include <cmath>

namespace lowdim::eigs {
namespace {

/// The steps on the matrix itself that tell where the wanted values end.
constexpr Index kPilotSteps = 10;
/// A search takes this many products, times the root of the spectrum's width over its gap.
constexpr double kProductsPerRoot = 20;

/// No eigenvalue is larger: Gershgorin's bound, with the rows scaled by the null vector.
double spectrum_top(const Problem& problem, const Context& context) {
  Adjacency sizes = problem.matrix;
  for (double& value : sizes.values) value = std::abs(value);
  const Matrix scales = problem.null_vector.cwiseAbs().cwiseMax(1e-300);
  return times(sizes, scales, context).cwiseQuotient(scales).maxCoeff();
}

/// 1 + T(x), for Chebyshev's polynomial T and the x that runs from 1 at `cut` to -1 at `top`.
/// It is at most 2 above the cut, and rises steeply below it.
class Filter : public Inverse {
 public:
  Filter(const Adjacency& matrix, double cut, double top, double degree, double tol,
         WorkLimit& limit, const Context& context)
      : matrix_(matrix),
        centre_((top + cut) / 2),
        radius_((top - cut) / 2),
        degree_(degree),
        tol_(tol),
        limit_(limit),
        context_(context) {}

  double apply(Matrix& vectors) override {
    change_rows(vectors, [this](Quads& x) { filter(x); }, context_);
    return 0;
  }

  double leverage(double value) const override {
    if (value <= 2) return HUGE_VAL;
    const double angle = std::acosh(value - 1);
    const double slope = degree_ * std::sinh(angle) / (radius_ * std::sinh(angle / degree_));
    return std::max(1.0, value / (slope * eigenvalue(value)));
  }

  bool is_hopeless(double largest, double unwanted) override {
    const double products = kProductsPerRoot * std::sqrt(2 * radius_ / eigenvalue(unwanted));
    limit_.spend(0, products * product_work(matrix_) / limit_.n_solves);
    return largest > 3 && 1e-14 * leverage(largest) > tol_;
  }

  /// The least eigenvalue of the matrix at which the filter has this value.
  double eigenvalue(double value) const {
    const double x = value > 2 ? std::cosh(std::acosh(value - 1) / degree_)
                               : std::cos(std::acos(std::max(value - 1, -1.0)) / degree_);
    return std::max(centre_ - radius_ * x, 1e-16 * radius_);
  }

 private:
  void filter(Quads& x) {
    Quads now = x;
    Quads before = Quads::Zero(x.rows(), kQuad);
    Quads image(x.rows(), kQuad);
    for (Index step = 0; step < static_cast<Index>(degree_); ++step) {
      const double factor = (step == 0 ? 1 : 2) / radius_;
      context_.parallel_for(x.rows(), kRowChunk, [&](Index begin, Index end) {
        multiply_rows(matrix_, begin, end, now, image);
        for (Index i = begin; i < end; ++i)
          before.row(i) = factor * (centre_ * now.row(i) - image.row(i)) - before.row(i);
      });
      now.swap(before);
    }
    x += now;
    limit_.spend(degree_ * product_work(matrix_), 0);
  }

  const Adjacency& matrix_;
  double centre_;
  double radius_;
  double degree_;
  double tol_;
  WorkLimit& limit_;
  const Context& context_;
};

}  // namespace

std::optional<RitzPairs> solve_by_filter(const Problem& problem, Index count,
                                         const EigenOptions& options, WorkLimit& limit,
                                         const Context& context) {
  const double top = spectrum_top(problem, context);
  Filter plain(problem.matrix, 0, top, 1, options.tol, limit, context);
  const EigenOptions briefly{options.eigen_solver, options.tol, kPilotSteps};
  // Ritz values are never below the true ones, so the wanted ones lie below the cut.
  const double bound = plain.eigenvalue(
      lanczos(plain, problem.null_vector, count, briefly, context).values.minCoeff());
  const double cut = std::clamp(1.5 * bound, 1e-4 * top, 0.9 * top);
  // The filter then rises to about 200.
  const double degree = std::ceil(3 * std::sqrt(top / cut - 1));
  Filter steep(problem.matrix, cut, top, degree, options.tol, limit, context);
  RitzPairs pairs = lanczos(steep, problem.null_vector, count, options, context);
  if (!(pairs.residuals.head(count).array() <= options.tol).all()) return {};
  for (double& value : pairs.values) value = steep.eigenvalue(value);
  return pairs;
}

}  // namespace lowdim::eigs
