#include "lle/misleading.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "linalg/product.hpp"
#include "linalg/symmetric_eigen.hpp"
#include "space/patch.hpp"
#include "space/whitening.hpp"

namespace lowdim::lle {
namespace {

using spectral::Chart;

/// Paths lose track of the sides of a ribbon where a square of it holds fewer rows.
constexpr double kFewestAcross = 80;
/// Two right maps explain more of each other's variance, in every direction.
constexpr double kAlike = 0.7;

/// Enough rows to fit a bent surface through five layers.
constexpr Index kStackRows = 40;
/// Two heights are level or apart, in units of the patch's median height.
constexpr double kLevel = 0.2;
constexpr double kApart = 1.5;
/// Noise gives a `layering` of 0.035, a sparse roll up to 0.053, and five layers 0.07 or more.
constexpr double kLayered = 0.06;

/// Rounded values form terraces, which look like layers until noise of one step is added.
Matrix dithered(Matrix values) {
  Random random(0);
  for (auto column : values.colwise()) {
    Vector sorted = column;
    std::sort(sorted.begin(), sorted.end());
    const Index last = sorted.size() - 1;
    const Eigen::ArrayXd gaps = sorted.tail(last) - sorted.head(last);
    const double step = (gaps > 0).select(gaps, gaps.maxCoeff()).minCoeff();
    for (double& value : column) value += step * (random.uniform() - 0.5);
  }
  return values;
}

/// The offsets of a decomposed patch from the quadratic surface that fits it best.
Matrix heights_of(const Patch& patch) {
  const Index dimension = patch.scores().cols();
  Matrix linear(patch.size(), dimension + 1);
  linear << Vector::Ones(patch.size()), patch.scores();
  Matrix heights = patch.offsets();
  std::vector<Vector> terms;
  for (Index a = 0; a <= dimension; ++a) {
    for (Index b = 0; b <= a; ++b) {
      Vector term = linear.col(a).cwiseProduct(linear.col(b));
      for (const Vector& earlier : terms) term -= earlier.dot(term) * earlier;
      terms.push_back(term.normalized());
      const RowVector shares = terms.back().transpose().lazyProduct(heights);
      heights -= terms.back().lazyProduct(shares);
    }
  }
  return heights;
}

/// Rows that are side by side along a smooth sheet are level, and under noise they seldom are. In
/// layers, many are level and many far apart. This is the product of those two shares.
double layering(Patch& patch, Index dimension) {
  patch.decompose(dimension);
  const Matrix along = patch.scores() * patch.variances().head(dimension).cwiseSqrt().asDiagonal();
  const Matrix heights = heights_of(patch);
  Vector sizes = heights.rowwise().norm();
  const auto middle = sizes.begin() + sizes.size() / 2;
  std::nth_element(sizes.begin(), middle, sizes.end());
  const double unit = *middle + 1e-3 * along.norm() / std::sqrt(patch.size());
  Eigen::ArrayXd steps(patch.size());
  for (Index at = 0; at < patch.size(); ++at) {
    // A near copy is level whatever the rows are.
    Index beside = at;
    double least = HUGE_VAL;
    for (Index other = 0; other < patch.size(); ++other) {
      double square = 0;
      for (Index axis = 0; axis < dimension; ++axis)
        square += std::pow(along(other, axis) - along(at, axis), 2);
      if (square >= least || square <= kLevel * kLevel * unit * unit) continue;
      least = square;
      beside = other;
    }
    steps[at] = (heights.row(beside) - heights.row(at)).norm();
  }
  return (steps < kLevel * unit).cast<double>().mean() *
         (steps > kApart * unit).cast<double>().mean();
}

}  // namespace

bool may_twist(const Chart& chart) {
  const Matrix& places = chart.layout.places;
  if (chart.n_axes != 2 || std::abs(chart.geometry.dimension - 2) > 0.5 ||
      places.rows() < spectral::kFewestJudged) {
    return false;
  }
  RowIds order = all_rows(places.rows());
  std::sort(order.begin(), order.end(),
            [&](RowId a, RowId b) { return places(a, 0) < places(b, 0); });
  // Each inner tenth of the length tells how many rows lie in a square as wide as the sheet.
  const Index count = places.rows() / 10;
  double fewest = HUGE_VAL;
  for (Index first = count; first < 9 * count; first += count) {
    const Matrix slice = places(order, Eigen::indexing::all).middleRows(first, count);
    const double width =
        std::sqrt(12 * (slice.col(1).array() - slice.col(1).mean()).square().mean());
    fewest =
        std::min(fewest, static_cast<double>(count) * width / (slice(count - 1, 0) - slice(0, 0)));
  }
  return fewest < std::min(kFewestAcross, static_cast<double>(count));
}

bool disagree(const Chart& one, const Chart& other, const Context& context) {
  // From three axes on, two right maps can differ as much.
  if (one.n_axes > 2 || one.anchors.size() < spectral::kFewestJudged) return false;
  const RowIds sample = Random(0).sample(one.anchors.size(), spectral::kMeasuredRows);
  const Points asked = whitened(one.anchors.select(sample), other.geometry.whitening, context);
  const RowIds partners = other.index.nearest({asked, {}}, 1, context).targets;
  const auto white = [&](const Chart& chart, const RowIds& ids) {
    const Matrix places = Rows(chart.layout.places).gather(ids);
    const Whitening whitening = fit_whitening(places, {true, chart.n_axes}, context).whitening;
    return whitened(Points(Rows(places)), whitening, context).rows().block(0, places.rows());
  };
  const Matrix correlations = product(white(one, sample).transpose(), white(other, partners)) /
                              static_cast<double>(sample.size());
  return symmetric_eigen(product(correlations, correlations.transpose())).values.minCoeff() <
         kAlike;
}

bool merges_layers(const Rows& rows, const RowIds& mapped, const Geometry& geometry,
                   const Matrix& places, const Context& context) {
  const Index dimension = places.cols();
  // In more dimensions no two rows of a patch are side by side.
  if (!geometry.is_thin || dimension > 2 || geometry.rank <= dimension ||
      rows.cols() > spectral::kWidestDecomposed || count_of(mapped) < spectral::kFewestJudged) {
    return false;
  }
  const RowIds sample = picked(mapped, Random(0).sample(count_of(mapped), spectral::kMeasuredRows));
  const Points points =
      whitened(Points(dithered(rows.gather(sample))), geometry.whitening, context);
  const RowIds probes = Random(0).sample(points.size(), spectral::kFewestJudged);
  const StableIndex map{Points(Rows(places).gather(sample))};
  const Adjacency stacks = map.nearest({map.points().select(probes), {}}, kStackRows, context);
  Vector scores(stacks.size());
  for_each_patch(points, stacks, points.select(probes), context,
                 [&](Patch& patch, Index at) { scores[at] = layering(patch, dimension); });
  return scores.mean() > kLayered;
}

}  // namespace lowdim::lle
