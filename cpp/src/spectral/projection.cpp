#include "lowdim/projection.hpp"

#include <algorithm>
#include <cmath>

#include "base/magnitude.hpp"
#include "base/require.hpp"
#include "knn_graph/heat_kernel.hpp"
#include "linalg/large_eigen.hpp"
#include "linalg/product.hpp"
#include "space/whitening.hpp"
#include "spectral/axes.hpp"
#include "spectral/doubts.hpp"
#include "spectral/joining.hpp"

namespace lowdim {
namespace spectral {
namespace {

constexpr Index kScatterRows = 256;

/// The columns' means under `shares`, and the powers of two that bring their ranges to about 1.
std::pair<RowVector, RowVector> centre_and_units(const Rows& points, const Vector& shares,
                                                 const Context& context) {
  RowVector first(points.cols());
  points.read(0, first.data());
  RowVector values(points.cols());
  RowVector shift = RowVector::Zero(points.cols());
  RowVector ranges = shift;
  for (Index row = 0; row < points.rows(); ++row) {
    poll_now_and_then(row, context);
    points.read(row, values.data());
    shift += shares[row] * (values - first);
    ranges = ranges.cwiseMax((values - first).cwiseAbs());
  }
  require(ranges.allFinite(), "Rows differ by more than float64 can hold; scale them down.");
  // What varies by rounding alone is constant.
  const double precision = points.is_single_precision() ? 0x1p-22 : 0x1p-50;
  const RowVector units = ranges.unaryExpr([](double range) { return unit_factor(range); });
  return {first + shift, (ranges.array() > precision * first.array().abs()).select(units, 0)};
}

/// X^T L X and X^T D X, for the centred and scaled points X and a kernel of total weight 1.
struct Scatters {
  Matrix along_edges;
  Matrix about_mean;
};

Scatters scatters_of(const Rows& points, const RowVector& centre, const RowVector& units,
                     const Adjacency& kernel, const Context& context) {
  const Index cols = points.cols();
  Matrix both = Matrix::Zero(2 * cols, cols);
  for (Index first = 0; first < points.rows(); first += 16 * kScatterRows) {
    context.report("scatter matrices", first, points.rows());
    Matrix block = points.block(first, std::min(points.rows(), first + 16 * kScatterRows));
    Matrix images = Matrix::Zero(block.rows(), 2 * cols);  // L X beside D X.
    context.parallel_for(block.rows(), kScatterRows, [&](Index begin, Index end) {
      RowVector other(cols);
      for (Index at = begin; at < end; ++at) {
        const Index row = first + at;
        for (Index edge = kernel.offsets[row]; edge < kernel.offsets[row + 1]; ++edge) {
          points.read(kernel.targets[edge], other.data());
          images.row(at).head(cols) +=
              kernel.values[edge] * (block.row(at) - other).cwiseProduct(units);
        }
        block.row(at) = (block.row(at) - centre).cwiseProduct(units);
        images.row(at).tail(cols) = kernel.row_values(row).sum() * block.row(at);
      }
    });
    both += product(images.transpose(), block, context);
  }
  return {both.topRows(cols), both.bottomRows(cols)};
}

/// The eigenpairs of `along_edges` against `about_mean`, falling, within the latter's range.
Eigenpairs generalized_eigen(const Scatters& scatters, const Context& context) {
  const Eigenpairs spread = large_symmetric_eigen(scatters.about_mean, context);
  const Index rank = (spread.values.array() > 1e-11 * spread.values[0]).count();
  require(rank > 0, "All rows are equal, to within rounding, so there is nothing to embed.");
  const Matrix white = spread.vectors.leftCols(rank) *
                       spread.values.head(rank).cwiseSqrt().cwiseInverse().asDiagonal();
  Eigenpairs pairs = large_symmetric_eigen(
      product(white.transpose(), product(scatters.along_edges, white, context), context), context);
  pairs.vectors = product(white, pairs.vectors, context);
  return pairs;
}

/// The least of a^T A a / a^T B a among the sums of two vectors, from their 2 x 2 matrices.
double least_quotient(const Eigen::Matrix2d& a, const Eigen::Matrix2d& b) {
  const double volume = b(0, 0) * b(1, 1) - b(0, 1) * b(0, 1);
  if (!(volume > 1e-9 * b(0, 0) * b(1, 1))) return HUGE_VAL;
  const double mean =
      (a(0, 0) * b(1, 1) + a(1, 1) * b(0, 0) - 2 * a(0, 1) * b(0, 1)) / (2 * volume);
  return mean -
         std::sqrt(std::max(0.0, mean * mean - (a(0, 0) * a(1, 1) - a(0, 1) * a(0, 1)) / volume));
}

/// The smoothest axis of at most `most` columns that a greedy search finds: it adds the column that
/// gains most, and solves again among those chosen (Moghaddam, Weiss and Avidan 2006).
Vector sparse_axis(const Scatters& scatters, Index most, const Context& context) {
  const Matrix& a = scatters.along_edges;
  const Matrix& b = scatters.about_mean;
  Vector axis = Vector::Zero(a.cols());
  for (RowIds chosen; count_of(chosen) < most;) {
    context.poll();
    const Vector along = a(chosen, Eigen::indexing::all).transpose() * axis(chosen);
    const Vector about = b(chosen, Eigen::indexing::all).transpose() * axis(chosen);
    const double quotient = axis.dot(along);
    Vector quotients = Vector::NullaryExpr(a.cols(), [&](Index c) {
      if (chosen.empty()) return b(c, c) > 0 ? a(c, c) / b(c, c) : HUGE_VAL;
      return least_quotient(Eigen::Matrix2d{{quotient, along[c]}, {along[c], a(c, c)}},
                            Eigen::Matrix2d{{1, about[c]}, {about[c], b(c, c)}});
    });
    quotients(chosen).setConstant(HUGE_VAL);
    RowId best = 0;
    if (quotients.minCoeff(&best) == HUGE_VAL) break;
    chosen.push_back(best);
    axis(chosen) =
        generalized_eigen({a(chosen, chosen), b(chosen, chosen)}, context).vectors.rightCols(1);
  }
  return axis;
}

/// Such axes, falling as those of `generalized_eigen` do. Each pays for its correlation with the
/// ones before it, and by more than any quotient, since those are at most 2.
Eigenpairs sparse_axes(const Scatters& scatters, Index count, Index most, const Context& context) {
  Eigenpairs pairs{Vector(count), Matrix(scatters.about_mean.cols(), count)};
  Scatters penalised = scatters;
  for (Index at = count - 1; at >= 0; --at) {
    const Vector axis = pairs.vectors.col(at) = sparse_axis(penalised, most, context);
    pairs.values[at] = axis.dot(scatters.along_edges * axis);
    const Vector covariances = scatters.about_mean * axis;
    penalised.along_edges.noalias() += 2 * covariances * covariances.transpose();
  }
  return pairs;
}

}  // namespace
}  // namespace spectral

Matrix LinearMap::transform(const Rows& rows, const Context& context) const {
  require(axes.size() > 0 && centre.size() == axes.rows(),
          "The map's centre and axes do not match.");
  require(rows.cols() == axes.rows(), "The rows have ", rows.cols(), " columns, but the map takes ",
          axes.rows(), ".");
  return whitened(Points(rows), {centre, axes}, context).rows().block(0, rows.rows());
}

Projection locality_preserving_projection(const Rows& rows, const ProjectionOptions& options,
                                          const Context& context) {
  using namespace spectral;
  require(options.bandwidth >= 0, "bandwidth must not be negative, got ", options.bandwidth, ".");
  require(options.whiten == Whiten::never, "A linear map finds its neighbours without whitening.");
  require(rows.cols() <= kWidestDecomposed, "A linear map takes at most ", kWidestDecomposed,
          " columns, got ", rows.cols(), "; use PCA first.");
  require(options.max_features.value_or(1) >= 1, "max_features must be at least 1.");
  Request asked(options);
  asked.needs_coordinates = true;
  const Input input = examine(rows, asked, context);
  const Request& request = input.request;
  // The graph need not be connected.
  const Anchors anchors = choose_anchors(
      StableIndex(Points(rows).select(input.distinct), plan_search(request, input.geometry)),
      known_lists(input, context), plan_anchors(request, input.geometry), context);
  const Rows& points = anchors.index.points();

  Projection result;
  result.n_neighbors = request.n_neighbors;
  result.bandwidth = bandwidth_of(anchors.graph, options.bandwidth);
  Adjacency kernel = heat_kernel(anchors.graph, result.bandwidth, context);
  const double total = row_sums(kernel).sum();
  for (double& weight : kernel.values) weight /= total;

  const auto [centre, units] = centre_and_units(points, row_sums(kernel), context);
  const Scatters scatters = scatters_of(points, centre, units, kernel, context);
  Eigenpairs pairs = generalized_eigen(scatters, context);
  const Index rank = pairs.values.size();
  const Index count = request.n_components;
  require(count <= rank, "n_components=", count, " is more than the rank of the centred data, ",
          "which is ", rank, "; lower n_components.");
  if (options.max_features) pairs = sparse_axes(scatters, count, *options.max_features, context);
  result.eigenvalues = pairs.values.tail(count).reverse().cwiseMax(0);
  result.map = {centre, units.asDiagonal() * pairs.vectors.rightCols(count).rowwise().reverse()};

  const Matrix unsigned_places = result.map.transform(points, context);
  Matrix places = unsigned_places;
  settle_signs(places);
  result.map.axes.array().rowwise() *=
      places.cwiseProduct(unsigned_places).colwise().sum().array().sign();
  result.places = result.map.transform(rows, context);

  const Fidelity fidelity =
      Yardstick(anchors.index, anchors.graph, plan_fidelity(points.rows()), context)
          .measure(places, context);
  result.neighbor_recall = fidelity.recall;
  result.plan = {{"space", std::string("input")},
                 {"objective", std::string("linear random walk")},
                 {"neighbors", request.n_neighbors},
                 {"search", search_name(anchors.index, request, context)},
                 {"landmarks", Index{0}},
                 {"solver", std::string("dense")}};
  std::vector<std::string>& warnings = result.warnings;
  const Advice advice{
      "No linear map can flatten a curled sheet; use AffineLLE, or raise n_components."};
  warnings.push_back(doubt_of_map(places, fidelity, input.geometry, advice, context));
  if (2 * std::min(rank, options.max_features.value_or(rank)) > points.rows()) {
    warnings.push_back(
        message("The ", points.rows(), " rows span ", rank, " dimensions, so the ",
                "loadings fit their noise and new rows will land badly; use PCA first."));
  }
  warnings.erase(std::remove(warnings.begin(), warnings.end(), ""), warnings.end());
  return result;
}

}  // namespace lowdim
