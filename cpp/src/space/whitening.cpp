#include "space/whitening.hpp"

#include <algorithm>
#include <cmath>

#include "base/magnitude.hpp"
#include "base/require.hpp"
#include "linalg/principal_axes.hpp"
#include "linalg/product.hpp"

namespace lowdim {
namespace {

/// A floor of noise lies this many times below the signal, and falls by less to its middle.
constexpr double kFloorGap = 30;
constexpr int kTrimmingRounds = 4;

/// The number of variances above the last gap that has a level floor below it, or 0.
Index above_noise_floor(const Vector& variances, Index fewest) {
  for (Index count = variances.size() - 1; count >= fewest; --count) {
    const double middle = variances[(count + variances.size() - 1) / 2];
    if (variances[count - 1] >= kFloorGap * variances[count] &&
        variances[count] <= kFloorGap * middle) {
      return count;
    }
  }
  return 0;
}

FittedWhitening whiten_all(const Matrix& sample, const WhiteningOptions& options,
                           const Context& context) {
  const auto size = static_cast<double>(sample.rows());
  const RowVector largest = sample.cwiseAbs().colwise().maxCoeff();
  RowVector factors = largest.unaryExpr([](double value) { return unit_factor(value); });
  if (!options.standardize) factors.setConstant(factors.minCoeff());
  Matrix centred = sample * factors.asDiagonal();
  RowVector centre = centred.row(0);
  centred.rowwise() -= centre;
  RowVector shift = RowVector::Zero(sample.cols());
  RowVector squares = shift;
  for (Index row = 0; row < sample.rows(); ++row) shift += centred.row(row) / size;
  centred.rowwise() -= shift;
  for (Index row = 0; row < sample.rows(); ++row) squares += centred.row(row).cwiseAbs2() / size;
  centre = (centre + shift).cwiseQuotient(factors);

  // Rounding gives each column a noise of its own size. What does not exceed it is no direction.
  RowVector noise = options.precision * largest.cwiseProduct(factors);
  RowVector scales(sample.cols());
  for (Index c = 0; c < sample.cols(); ++c) {
    const double spread = std::sqrt(squares[c]);
    scales[c] = spread <= noise[c] ? 0 : options.standardize ? 1 / spread : 1;
  }
  if (scales.isZero(0)) return {};
  centred.array().rowwise() *= scales.array();
  noise = noise.cwiseProduct(scales);
  const Eigenpairs principal = principal_axes(centred, options.max_rank + 1, context, 2);
  std::vector<Index> kept;
  for (Index axis = 0; axis < principal.values.size(); ++axis) {
    const double rounding =
        principal.vectors.col(axis).cwiseProduct(noise.transpose()).squaredNorm();
    const double least = std::max(1e-13 * principal.values[0], rounding);
    if (principal.values[axis] > least) kept.push_back(axis);
  }
  FittedWhitening fitted{{}, static_cast<Index>(kept.size())};
  fitted.has_floor = above_noise_floor(principal.values(kept), 1) > 0;
  if (options.fewest_above_floor > 0) {
    kept.resize(above_noise_floor(principal.values(kept), options.fewest_above_floor));
  }
  if (kept.empty() || static_cast<Index>(kept.size()) > options.max_rank) return fitted;

  // The covariance squares the condition number, so a second pass restores the digits it lost.
  const Vector spreads = principal.values(kept).cwiseSqrt();
  Matrix axes = principal.vectors(Eigen::indexing::all, kept) * spreads.cwiseInverse().asDiagonal();
  const Matrix rough = product(centred, axes, context);
  const Eigenpairs rest = symmetric_eigen(product(rough.transpose(), rough, context) / size);
  axes = product(axes, Matrix(rest.vectors * rest.values.cwiseSqrt().cwiseInverse().asDiagonal()));
  axes = factors.asDiagonal() * (scales.asDiagonal() * axes);
  if (axes.allFinite()) fitted.whitening = {centre, axes};
  return fitted;
}

}  // namespace

Points whitened(const Points& points, const Whitening& whitening, const Context& context) {
  if (whitening.is_identity()) return points;
  Matrix out(points.size(), whitening.axes.cols());
  context.parallel_for(out.rows(), 8 + rows_per_chunk(points.cols()), [&](Index begin, Index end) {
    Matrix block = points.rows().block(begin, end);
    block.rowwise() -= whitening.centre;
    multiply(block, whitening.axes, out.middleRows(begin, end - begin));
    require(out.middleRows(begin, end - begin).allFinite(),
            "Some rows lie so far from the others that float64 overflows; drop or rescale them.");
  });
  return Points(std::move(out));
}

FittedWhitening fit_whitening(Matrix sample, const WhiteningOptions& options,
                              const Context& context) {
  FittedWhitening fitted = whiten_all(sample, options, context);
  // One far row would take a whole direction's variance, and squash the others along it.
  for (int round = 0; round < kTrimmingRounds && !fitted.whitening.is_identity(); ++round) {
    const Index rank = fitted.whitening.axes.cols();
    const Matrix white =
        whitened(Points(Rows(sample)), fitted.whitening, context).rows().block(0, sample.rows());
    std::vector<Index> near;
    for (Index row = 0; row < white.rows(); ++row) {
      if (white.row(row).squaredNorm() <= static_cast<double>(15 * (rank + 1))) near.push_back(row);
    }
    const Index far = sample.rows() - static_cast<Index>(near.size());
    if (far == 0 || far > 1 + sample.rows() / 50) break;
    sample = sample(near, Eigen::indexing::all).eval();
    FittedWhitening trimmed = whiten_all(sample, options, context);
    if (trimmed.rank <= options.max_rank && trimmed.whitening.axes.cols() < rank) break;
    if (options.fewest_above_floor > 0 && trimmed.whitening.is_identity()) break;
    fitted = std::move(trimmed);
  }
  return fitted;
}

}  // namespace lowdim
