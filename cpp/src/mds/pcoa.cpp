// Principal coordinates: the leading eigenvectors of the items' inner products.

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "base/require.hpp"
#include "base/row_ids.hpp"
#include "distance/table.hpp"
#include "linalg/principal_axes.hpp"
#include "linalg/product.hpp"
#include "linalg/spectrum_ends.hpp"
#include "mds/gram.hpp"
#include "mds/plan.hpp"

namespace lowdim {
namespace mds {
namespace {

/// An eigenvalue below this share of the largest is rounding.
constexpr double kNoEigenvalue = 1e-10;

/// Finds ends of the spectrum, and keeps the count.
struct EndsSolver {
  Gram& gram;
  const PcoaPlan& plan;
  Index max_iter;
  const Context& context;
  Index n_iter = 0;
  bool converged = true;

  SpectrumEnds solve(Shifts shifts, EndsWanted wanted, const RowVector& guess = {}) {
    wanted.width = plan.width;
    wanted.max_iter = max_iter;
    const auto apply = [&](const Matrix& vectors) { return gram.apply(vectors, shifts, context); };
    SpectrumEnds ends = plan.dense
                            ? spectrum_ends(gram.dense(shifts, context), wanted.n_largest, context)
                            : spectrum_ends(apply, gram.size(), wanted, guess, context);
    n_iter += ends.n_iter;
    converged = converged && ends.converged;
    return ends;
  }
};

/// The least c for which the distances d + c are Euclidean. For the lowest eigenvector v so far,
/// v^T B(c + h) v is a parabola in h that opens as h^2 / 2, and c cannot lie below its root.
double cailliez_shift(EndsSolver& solver, SpectrumEnds ends) {
  const double largest = ends.values[0];
  double shift = 0;
  for (int round = 0; round < 100 && ends.lowest < -kNoEigenvalue * largest; ++round) {
    const Matrix image = solver.gram.apply(ends.lowest_vector, {shift + 1, 0}, solver.context);
    const double slope = image.row(0).dot(ends.lowest_vector) - ends.lowest - 0.5;
    shift += std::sqrt(slope * slope - 2 * ends.lowest) - slope;
    ends = solver.solve({shift, 0}, {0, 0, 1e-7}, ends.lowest_vector);
  }
  return shift;
}

/// Random rows, and the farthest ones. A few of those can carry a whole axis, which a random draw
/// would miss.
RowIds choose_landmarks(const Rows& rows, const PcoaPlan& plan, const PcoaOptions& options,
                        const Context& context) {
  Random random(options.seed);
  RowIds chosen = random.sample(rows.rows(), plan.n_landmarks);
  if (plan.n_farthest == 0) return chosen;
  const RowIds probe_ids = random.sample(rows.rows(), std::min<Index>(rows.rows(), 16));
  const Rows probes = rows.subset(probe_ids);
  const auto items = Items::fitted(probes, probes.rows(), options.metric, context);
  Vector reach(rows.rows());
  const auto measure = [&](Index begin, Index end) {
    reach.segment(begin, end - begin) =
        items.distances_from(rows.slice(begin, end), context).rowwise().mean();
  };
  context.parallel_for(rows.rows(), items.block_rows(), measure, "choosing landmarks");
  RowIds farthest = all_rows(rows.rows());
  const auto last = farthest.begin() + plan.n_farthest;
  std::partial_sort(farthest.begin(), last, farthest.end(), [&](auto a, auto b) {
    return reach[a] > reach[b] || (reach[a] == reach[b] && a < b);
  });
  const auto is_far = [&](auto row) { return std::find(farthest.begin(), last, row) != last; };
  chosen.erase(std::remove_if(chosen.begin(), chosen.end(), is_far), chosen.end());
  RowIds landmarks(farthest.begin(), last);
  const auto n_random = static_cast<Index>(chosen.size());
  for (const auto at : random.sample(n_random, plan.n_landmarks - plan.n_farthest)) {
    landmarks.push_back(chosen[at]);
  }
  std::sort(landmarks.begin(), landmarks.end());
  return landmarks;
}

/// Places all rows by the landmarks' axes, and keeps the principal ones of the result.
void extend_to_all(PcoaFit& fit, const Rows& landmarks, const Rows& rows, Index n_components,
                   const Context& context) {
  PcoaModel& model = fit.model;
  // One more column gives each row's mean square, and so the trace.
  const Index n_axes = model.axes.cols();
  const auto count = static_cast<double>(landmarks.rows());
  model.axes.conservativeResize(Eigen::NoChange, n_axes + 1);
  model.axes.col(n_axes).setConstant(1 / count);
  Matrix places = transform(model, landmarks, rows, context) / model.unit;
  const RowVector centre = places.colwise().mean();
  const auto n_rows = static_cast<double>(rows.rows());
  // The mean square from rows to landmarks is the variance of each, and the gap of their centres.
  const double gap = centre.head(n_axes).squaredNorm();
  fit.trace = (centre[n_axes] + model.mean.mean() / 2 - gap) * n_rows;
  fit.negative_eigenvalue *= n_rows / count;

  places = places.leftCols(n_axes).eval();
  const Matrix axes = model.axes.leftCols(n_axes);
  // The axes are orthogonal, so moving the mean along each moves that coordinate alone.
  for (Index axis = 0; axis < n_axes; ++axis) {
    const double square = axes.col(axis).squaredNorm();
    if (square > 0) model.mean += centre[axis] / square * axes.col(axis);
  }
  const Eigenpairs principal = turn_to_principal_axes(places, context);
  model.axes = product(axes, principal.vectors.leftCols(n_components));
  fit.embedding = places.leftCols(n_components);
  fit.eigenvalues = principal.values.head(n_components).cwiseMax(0);
}

/// Writes the shifted squares of a row's distances, less their means.
void to_centred_squares(const PcoaModel& model, Eigen::Ref<RowVector> row, Index number) {
  require(!row.hasNaN(), "PCoA needs the distance to every fitted item, but row ", number,
          " has an unknown one (NaN).");
  Index nearest = 0;
  const double least = row.minCoeff(&nearest);
  require(least >= -kTableRounding * model.unit, "Negative values in data: the distance at (",
          number, ", ", nearest, ") is ", least, ".");
  row = (row.array() * (1 / model.unit) + model.shift).square() + model.square_shift;
  if (least <= 0) row[nearest] = 0;
  row -= model.mean.transpose();
}

}  // namespace
}  // namespace mds

PcoaFit fit_pcoa(const Rows& rows, const PcoaOptions& options, const Context& context) {
  using namespace mds;
  const PcoaPlan plan = plan_pcoa(rows.rows(), options);
  PcoaFit fit;
  fit.plan = summary(plan, rows.rows(), options);
  fit.landmarks = choose_landmarks(rows, plan, options, context);
  const bool is_sample = plan.n_landmarks < rows.rows();
  const Rows landmarks = is_sample ? rows.subset(fit.landmarks) : rows;
  const Items items(landmarks, options.metric, context);
  const double extent = items.extent(context);
  Gram gram(items, extent, plan.cached_values);
  EndsSolver solver{gram, plan, options.max_iter, context};

  const bool corrects = options.correction != PcoaCorrection::none;
  const double lowest_tol = options.metric.is_euclidean() ? 0 : corrects ? 1e-7 : 1e-3;
  SpectrumEnds ends = solver.solve({}, {plan.n_axes, options.n_components, lowest_tol});
  Shifts shifts;
  if (lowest_tol > 0 && ends.lowest < -kNoEigenvalue * ends.values[0]) {
    fit.negative_eigenvalue = ends.lowest;
    if (options.correction == PcoaCorrection::lingoes) shifts.square_shift = -2 * ends.lowest;
    if (options.correction == PcoaCorrection::cailliez) shifts.shift = cailliez_shift(solver, ends);
    if (corrects) ends = solver.solve(shifts, {plan.n_axes, options.n_components});
  }
  fit.n_iter = solver.n_iter;
  fit.converged = solver.converged;

  // With B = V L V^T, the places are V L^(1/2), and the axes -V L^(-1/2) / 2.
  const double unit = extent / items.source().factor();
  const Eigen::ArrayXd values = ends.values;
  fit.eigenvalues = (values > kNoEigenvalue * values[0]).select(values, 0);
  const Eigen::ArrayXd roots = fit.eigenvalues.cwiseSqrt();
  const Vector inverses = (roots > 0).select(-0.5 / roots, 0);
  fit.embedding = ends.vectors.transpose() * roots.matrix().asDiagonal();
  fit.model = {options.metric,
               unit,
               shifts.shift,
               shifts.square_shift,
               gram.mean_squares(shifts, context),
               ends.vectors.transpose() * inverses.asDiagonal()};
  fit.trace = fit.model.mean.sum() / 2;
  if (is_sample) extend_to_all(fit, landmarks, rows, options.n_components, context);

  fit.model.axes *= turn_to_farthest(fit.embedding).asDiagonal();
  fit.embedding *= unit;
  fit.eigenvalues *= unit * unit;
  fit.trace *= unit * unit;
  fit.negative_eigenvalue *= unit * unit;
  fit.constant = unit * (shifts.shift + unit * shifts.square_shift / 2);
  require(std::isfinite(fit.trace) && fit.eigenvalues.allFinite(),
          "The eigenvalues are beyond float64; scale the distances down.");
  return fit;
}

Matrix transform(const PcoaModel& model, const Rows& landmarks, const Rows& rows,
                 const Context& context) {
  require(model.unit > 0 && model.mean.size() == model.axes.rows() && model.axes.size() > 0,
          "The model's unit, means and axes do not fit together.");
  require(model.metric.is_precomputed() || rows.cols() == landmarks.cols(),
          "The model was fitted on ", landmarks.cols(), " columns, and the rows have ", rows.cols(),
          ".");
  const auto items = mds::Items::fitted(landmarks, model.mean.size(), model.metric, context);
  Matrix places(rows.rows(), model.axes.cols());
  const auto place_rows = [&](Index begin, Index end) {
    Matrix squares = items.distances_from(rows.slice(begin, end), context);
    for (Index row = begin; row < end; ++row) {
      mds::to_centred_squares(model, squares.row(row - begin), row);
    }
    places.middleRows(begin, end - begin) = model.unit * product(squares, model.axes);
  };
  context.parallel_for(rows.rows(), items.block_rows(), place_rows, "placing items");
  require(places.allFinite(), "A row is too far from the fitted ones; scale it down.");
  return places;
}

}  // namespace lowdim
