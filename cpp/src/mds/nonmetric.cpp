// Non-metric MDS: free points on the monotone stress, from several starts.

#include <algorithm>
#include <cmath>

#include "layout/orientation.hpp"
#include "linalg/large_eigen.hpp"
#include "linalg/product.hpp"
#include "loss/monotone_stress.hpp"
#include "mds/classical.hpp"
#include "mds/free_points.hpp"
#include "mds/items.hpp"
#include "mds/plan.hpp"
#include "optimize/starts.hpp"

namespace lowdim {
namespace mds {
namespace {

/// Squared stresses that differ by less are equal. Without it, a map that is exact but for
/// rounding would lose to one whose groups have collapsed.
constexpr double kEqualStress = 1e-7;
/// Maps agree if they differ by less than this share of their radius.
constexpr double kAgreement = 0.02;

struct Descent {
  MatrixF places;
  double squared_stress = 0;
  Index n_iter = 0;
  bool converged = false;
};

/// Centred, with a sum of squares of 1.
Matrix normalized(const MatrixF& places) {
  const Matrix map = places.cast<double>();
  return (map.rowwise() - map.colwise().mean()).stableNormalized();
}

/// Classical scaling, then by turns that map shaken and a random one.
MatrixF start_places(const Matrix& classical, Index start, std::uint64_t seed) {
  Random random(start == 0 ? 0 : seed, 16 + start);
  const Matrix noise = random.matrix(classical.rows(), classical.cols()).normalized();
  // Even the first start moves a little, since points that coincide exert no force.
  const double shake = start == 0 ? 1e-5 : 0.25 * static_cast<double>(1 + start / 2 % 6);
  const Matrix places = start % 2 == 1 ? noise : Matrix(classical + shake * noise);
  // The distances get a mean square of 1, as the disparities have.
  return (std::sqrt(static_cast<double>(places.rows()) / 2) * places.normalized()).cast<float>();
}

Descent descend(const PairOrder& order, const RowIds& items, MatrixF places,
                const NonMetricOptions& options, const char* stage, const Context& context) {
  MonotoneStress loss(order, items);
  History history(options.max_iter, stage, context);
  // `relax` sees the squared stress times this.
  const double scale = static_cast<double>(order.n_pairs()) / static_cast<double>(places.rows());
  const Plateau plateau{options.tol, 1e-4 * scale, 8, std::min(options.tol, 1e-6)};
  const Outcome outcome = relax(loss, places, 3, plateau, history, context);
  return {std::move(places), outcome.loss / scale, history.size(), outcome.converged};
}

/// What is left of the difference of two normalised maps after the best rotation and scaling.
double procrustes_error(const Matrix& a, const Matrix& b, const Context& context) {
  const Matrix cross = product(a.transpose(), b);
  const Vector squares = large_symmetric_eigen(product(cross.transpose(), cross), context).values;
  const double agreement = squares.cwiseMax(0).cwiseSqrt().sum();
  return std::sqrt(std::max(0.0, 1 - agreement * agreement));
}

struct Comparison {
  double scale;  ///< That gives the map's distances the mean square of the dissimilarities.
  double collapsed_share;
};

/// From the pairs of a few hundred items with all. `extent` is as for `Items`.
Comparison compare(const Items& items, double extent, const Matrix& map, const Context& context) {
  const DistanceSource::Block some = items.source().block(Random(0).sample(items.size(), 256));
  Eigen::ArrayXXd given(some.ids.size(), items.size());
  Eigen::ArrayXXd mapped(given.rows(), given.cols());
  context.parallel_for(items.size(), items.block_rows(), [&](Index left, Index right) {
    given.middleCols(left, right - left) = items.source().between(some, items.block(left)) / extent;
    for (Index j = left; j < right; ++j) {
      for (Index i = 0; i < given.rows(); ++i) {
        mapped(i, j) = (map.row(some.ids[i]) - map.row(j)).norm();
      }
    }
  });
  mapped = given.isNaN().select(0, mapped);
  const auto n_known = static_cast<double>((given >= 0).count());
  given = given.isNaN().select(0, given);
  const double given_size = given.matrix().stableNorm();
  const double mapped_size = mapped.matrix().norm();
  if (given_size == 0 || mapped_size == 0) return {1, 0};
  const double scale = given_size / mapped_size;
  const auto collapsed =
      mapped < 0.02 * mapped_size / std::sqrt(n_known) && mapped * scale < 0.1 * given;
  return {scale, static_cast<double>(collapsed.count()) / n_known};
}

/// Without the knots that lie within a flat stretch.
Matrix without_idle_knots(const Matrix& curve) {
  RowIds kept;
  for (RowId at = 0; at < curve.rows(); ++at) {
    if (at == 0 || at + 1 == curve.rows() || curve(at - 1, 2) < curve(at + 1, 1)) {
      kept.push_back(at);
    }
  }
  return curve(kept, Eigen::indexing::all);
}

}  // namespace
}  // namespace mds

NonMetricFit fit_nonmetric(const Rows& rows, const NonMetricOptions& options,
                           const Context& context) {
  using namespace mds;
  const NonMetricPlan plan = plan_nonmetric(rows.rows(), options);
  const Items items(rows, options.metric, context);
  const RowIds& ids = items.ids();
  const double extent = items.extent(context);
  const Matrix classical = normalized(classical_start(
      {&items.source(), &ids, 1 / extent}, options.n_components, plan.n_landmarks, context));
  require(classical.allFinite(), "Some distances dwarf the others; scale far items down.");
  const auto order = (plan.exact_search ? sorted_pairs : pair_levels)(items.source(), ids, context);

  std::vector<Descent> descents(plan.n_starts);
  const bool in_turn = plan.n_starts == 1 || !plan.side_by_side;
  const auto trial = [&](Index start) {
    descents[start] = descend(*order, ids, start_places(classical, start, options.seed), options,
                              in_turn ? "lowering the stress" : nullptr, context);
    return descents[start].squared_stress + 1000 * kEqualStress;
  };
  if (plan.n_starts == 1) trial(0);
  const Descent& best = descents[best_start({plan.n_starts, plan.side_by_side}, trial, context)];

  NonMetricFit fit;
  fit.n_iter = best.n_iter;
  fit.converged = best.converged;
  fit.n_pairs = order->n_pairs();
  fit.plan = summary(plan, order->n_levels());
  fit.start_stresses.resize(plan.n_starts);
  fit.n_agreeing = 0;
  const Matrix reference = normalized(best.places);
  for (Index start = 0; start < plan.n_starts; ++start) {
    fit.start_stresses[start] = std::sqrt(descents[start].squared_stress);
    const double error = procrustes_error(reference, normalized(descents[start].places), context);
    fit.n_agreeing += error < kAgreement ? 1 : 0;
  }

  const auto exact = plan.exact_stress && !plan.exact_search
                         ? sorted_pairs(items.source(), ids, context)
                         : nullptr;
  const MonotoneStress::Figures figures =
      MonotoneStress(exact ? *exact : *order, ids).measure(best.places, context);
  fit.stress = figures.stress;

  Matrix map = best.places.cast<double>();
  const WeightedRows all{ids, {}, 0};
  const Orientation axes = orient(map, all, all, Vector::Zero(items.size()), context);
  map = product(Matrix(map.rowwise() - axes.centre), axes.rotation);
  turn_to_farthest(map);
  const Comparison comparison = compare(items, extent, map, context);
  fit.collapsed_share = comparison.collapsed_share;
  const double scale = comparison.scale * (extent / items.source().factor());
  fit.model = {options.metric, scale * map, without_idle_knots(figures.curve)};
  fit.model.curve.col(0) /= items.source().factor();
  fit.model.curve.rightCols(2) *= scale;
  return fit;
}

}  // namespace lowdim
