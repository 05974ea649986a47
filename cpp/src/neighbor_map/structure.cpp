// Three signs that a Gaussian with the covariance of the rows would not show. Any one is enough.

#include "neighbor_map/structure.hpp"

#include <algorithm>
#include <cmath>

#include "base/quantile.hpp"
#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "distance/metric.hpp"
#include "distance/source.hpp"
#include "linalg/principal_axes.hpp"
#include "lowdim/neighbors.hpp"

namespace lowdim::neighbor_map {
namespace {

constexpr Index kSampleRows = 500;
constexpr Index kLeadingAxes = 8;
/// In fewer rows no sign can be told from chance, so nothing is said against them.
constexpr Index kLeastJudged = 40;

/// The metrics other than lengths are, or are close to, squared lengths in some space.
bool is_length(Metric metric) { return metric.is_euclidean() || metric.is_precomputed(); }

/// Neighbours are far nearer than `count` points of a Gaussian would be, as in many small groups.
/// `ratio` is their squared distance over that of random pairs.
bool has_close_neighbors(double ratio, double dimension, Index count) {
  // A low quantile of chi-squared over its mean, by Wilson and Hilferty (1931).
  const double variance = 2 / (9 * dimension);
  const double root = 1 - variance - std::sqrt(2 * std::log(count / 3) * variance);
  return ratio < 0.8 * root * root * root;
}

/// Along an axis the rows thin out between two dense places, by over four standard errors.
bool has_valley(Vector values) {
  std::sort(values.begin(), values.end());
  const Index step = std::max<Index>(4, values.size() / 16);
  const Index count = values.size() - step;
  const Eigen::ArrayXd spans = ((values.tail(count) - values.head(count)).array() + 1e-12).log();
  for (Index at = 0; at < count; ++at) {
    const double sides = std::max(spans.head(at + 1).minCoeff(), spans.tail(count - at).minCoeff());
    if ((spans[at] - sides) * std::sqrt(static_cast<double>(step) / 2) > 4) return true;
  }
  return false;
}

/// The mean logarithm of the distance to the fifth neighbour, which measures the entropy an axis
/// (Kozachenko and Leonenko 1987).
double entropy_of(const Matrix& points, const Context& context) {
  const Matrix distances = NeighborIndex(points, context).search_self(5, context).distances;
  return (distances.col(4).array() + 1e-12).log().mean();
}

/// How much more tightly the points lie than those of a Gaussian with their variances.
double clumping_of(const Matrix& points, const Context& context) {
  Random random(0);
  Matrix cloud = Matrix::NullaryExpr(points.rows(), points.cols(), [&] { return random.normal(); });
  cloud.array().rowwise() *=
      (points.colwise().norm().array() / cloud.colwise().norm().array()).eval();
  return entropy_of(cloud, context) - entropy_of(points, context);
}

}  // namespace

bool has_structure(const Rows& rows, Metric metric, const RowIds& ids, const Adjacency& lists,
                   double recall, const Context& context) {
  if (count_of(ids) < kLeastJudged) return true;
  const RowIds sample = picked(ids, Random(0).sample(count_of(ids), kSampleRows));
  const auto source = make_distances(rows, metric, sample, context);
  const DistanceSource::Block all = source->block(sample);
  Matrix gram(sample.size(), sample.size());
  context.parallel_for(gram.rows(), 64, [&](Index begin, Index end) {
    gram.middleRows(begin, end - begin) =
        source->between(source->block(part_of(sample, begin, end)), all);
  });
  if (gram.hasNaN()) return true;
  const double unit = gram.mean();
  if (!(unit > 0)) return true;
  gram /= unit;
  if (is_length(metric)) gram = gram.cwiseAbs2();
  const double usual = gram.mean();
  gram.rowwise() -= gram.colwise().mean().eval();
  gram.colwise() -= gram.rowwise().mean().eval();
  gram *= -0.5;

  const RowIds listed = Random(0).sample(lists.size(), kSampleRows);
  const Vector thirds = Vector::NullaryExpr(count_of(listed), [&](Index at) {
    const auto distances = lists.row_values(listed[at]);
    return distances[std::min<Index>(2, distances.size() - 1)];
  });
  const double near = quantile_of(thirds, 0.5) * source->factor() / unit;
  const double dimension = gram.trace() * gram.trace() / gram.squaredNorm();
  if (has_close_neighbors((is_length(metric) ? near * near : near) / usual, dimension,
                          count_of(ids)))
    return true;

  // The axes of the Gram matrix's rows are the sample's principal coordinates.
  const Eigenpairs axes = principal_axes(gram, kLeadingAxes, context);
  const Vector spreads = (axes.values / axes.values[0]).cwiseSqrt().cwiseSqrt();
  const Index count = (spreads.array() > 1e-2).count();
  const Matrix points = axes.vectors.leftCols(count) * spreads.head(count).asDiagonal();
  for (Index axis = 0; axis < std::min<Index>(count, 3); ++axis) {
    if (has_valley(points.col(axis))) return true;
  }
  // An evenly filled box is a little tighter than a Gaussian. So is noise with long tails, of which
  // a map keeps next to nothing.
  const double least = recall < 0.1 ? 0.5 : 0.1 + 0.2 / static_cast<double>(count);
  return clumping_of(points, context) > least;
}

}  // namespace lowdim::neighbor_map
