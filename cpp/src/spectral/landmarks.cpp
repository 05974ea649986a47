#include "spectral/landmarks.hpp"

#include <algorithm>

#include "base/magnitude.hpp"
#include "base/random.hpp"
#include "linalg/principal_axes.hpp"
#include "spectral/finder.hpp"
#include "spectral/kmeans.hpp"
#include "spectral/patch.hpp"
#include "spectral/whitening.hpp"

namespace lowdim::spectral {
namespace {

constexpr Index kProbes = 300;
constexpr Index kCoarsest = 500;
constexpr Index kRowsPerCentroid = 4;
constexpr Index kClusteringColumns = 32;
/// Patches this flat cannot be bettered.
constexpr double kSmooth = 0.002;

/// Wide points on their leading principal axes, where k-means costs far less.
Points narrowed(const Points& points, const Context& context) {
  if (points.cols() <= 2 * kClusteringColumns) return points;
  const Index size = std::clamp<Index>((Index{1} << 23) / points.cols(), 64, 2000);
  Matrix sample = points.rows().gather(Random(0).sample(points.size(), size));
  const RowVector centre = (sample / static_cast<double>(sample.rows())).colwise().sum();
  sample.rowwise() -= centre;
  const double factor = unit_factor(sample.cwiseAbs().maxCoeff());
  const Eigenpairs axes = principal_axes(factor * sample, kClusteringColumns, context, 2);
  return whitened(points, {centre, factor * axes.vectors}, context);
}

double centroid_roughness(const Points& points, const Labels& clusters, Index dimension,
                          const Context& context) {
  return roughness(Points(centroids_of(points, clusters, context)), dimension, context);
}

}  // namespace

double roughness(const Points& points, Index dimension, const Context& context, double quantile) {
  if (points.cols() <= dimension || points.size() <= 2) return 0;
  const RowIds probes = Random(0).sample(points.size(), kProbes);
  const Queries queries{points.select(probes), {}};
  const Index count = std::max<Index>(13, 3 * dimension + 4);
  const Adjacency lists = Finder(points, context).nearest(queries, count, context);
  std::vector<double> shares(probes.size());
  for_each_patch(points, lists, queries.points, context, [&](Patch& patch, Index at) {
    patch.decompose(0);
    shares[at] = patch.share_outside(dimension);
  });
  std::sort(shares.begin(), shares.end());
  return shares[static_cast<std::size_t>(quantile * static_cast<double>(shares.size()))];
}

bool has_flat_centroids(const Points& points, Index dimension, const Context& context) {
  if (points.size() < kRowsPerCentroid * kCoarsest) return false;
  const Points narrow = narrowed(points, context);
  const Labels clusters = kmeans(narrow, kCoarsest, 0, context);
  return centroid_roughness(narrow, clusters, dimension, context) < kFlat;
}

Labels cluster(const Points& points, Index count, std::uint64_t seed, const Context& context) {
  return kmeans(narrowed(points, context), count, seed, context);
}

Labels flattest_clusters(const Points& points, Index dimension, Index most, bool required,
                         std::uint64_t seed, const Context& context) {
  const Points narrow = narrowed(points, context);
  const double own = roughness(narrow, dimension, context);
  // The more rows, the further the bias of slight noise is carried across the sheet.
  const double smooth = std::min(kSmooth, 20 / static_cast<double>(points.size()));
  if (own <= smooth && !required) return {};
  if (required && own < kSmooth) {
    // Centroids that are rough where the points are not lie too far apart for the sheet's bends.
    Labels clusters = kmeans(narrow, most, seed, context);
    const Index more = points.size() / kRowsPerCentroid;
    const Points centroids(centroids_of(narrow, clusters, context));
    const bool are_coarse = more > most && roughness(centroids, dimension, context, 0.9) > kFlat;
    return are_coarse ? kmeans(narrow, more, seed, context) : clusters;
  }

  // Roughness first falls as curvature matters less, and then rises as noise matters more.
  Labels best;
  double least = 1;
  const Index finest = std::min(most, points.size() / kRowsPerCentroid);
  for (Index count = std::min(kCoarsest, most); count <= finest; count *= 2) {
    Labels clusters = kmeans(narrow, count, seed, context);
    const double rough = centroid_roughness(narrow, clusters, dimension, context);
    least = std::min(least, rough);
    if (rough > std::max(kSmooth, 1.25 * least)) break;
    best = std::move(clusters);
  }
  if (!required && own <= 1.5 * least) return {};
  return required && best.count == 0 ? kmeans(narrow, most, seed, context) : best;
}

}  // namespace lowdim::spectral
