#include "space/centroids.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "knn_graph/stable_index.hpp"
#include "linalg/principal_axes.hpp"
#include "space/kmeans.hpp"
#include "space/patch.hpp"
#include "space/whitening.hpp"

namespace lowdim {
namespace {

constexpr Index kProbes = 300;

/// Wide points on their leading principal axes, where k-means costs far less.
Points narrowed(const Points& points, const KmeansOptions& options, const Context& context) {
  if (points.cols() <= 2 * options.n_axes) return points;
  const BoundedSample sample =
      bounded_sample(points, Random(0).sample(points.size(), options.axis_rows));
  const Eigenpairs axes = principal_axes(sample.rows, options.n_axes, context, 2);
  return whitened(points, {sample.centre, sample.scale * axes.vectors}, context);
}

double centroid_roughness(const Points& points, const Labels& clusters, Index dimension,
                          const Context& context, double quantile = 0.5) {
  return roughness(Points(centroids_of(points, clusters, context)), dimension, context, quantile);
}

/// Centroids that are rough where the points are not lie too far apart for the sheet's bends.
Labels clusters_of_smooth_sheet(const Points& points, const CentroidOptions& options,
                                const Context& context) {
  Labels clusters = kmeans(points, options.count, options.seed, context);
  const Index more = points.size() / options.rows_per_centroid;
  const bool are_coarse =
      more > options.count &&
      centroid_roughness(points, clusters, options.dimension, context, 0.9) > kFlat;
  return are_coarse ? kmeans(points, more, options.seed, context) : clusters;
}

/// Patches of fewer points reach further. That makes them rougher on a bent sheet, and flatter on a
/// noisy one.
bool is_rough_by_curvature(const Points& points, double own, const CentroidOptions& options,
                           const Context& context) {
  const RowIds fewer = Random(0).sample(points.size(), points.size() / options.rows_per_centroid);
  return roughness(points.select(fewer), options.dimension, context) > kMedianSpread * own;
}

struct Flattest {
  std::optional<Labels> clusters;
  double roughness = 1;  ///< The least that was met.
};

/// Roughness first falls as curvature matters less, and then rises as noise matters more.
/// There are none if the points' `own` roughness owes nothing to noise.
Flattest flattest_clusters(const Points& points, double own, const CentroidOptions& options,
                           const Context& context) {
  Flattest best;
  const Index finest = std::min(options.count, points.size() / options.rows_per_centroid);
  const Index coarsest = std::min(options.coarsest, options.count);
  if (coarsest > finest || is_rough_by_curvature(points, own, options, context)) return best;
  for (Index count = coarsest; count <= finest; count *= 2) {
    Labels clusters = kmeans(points, count, options.seed, context);
    const double rough = centroid_roughness(points, clusters, options.dimension, context);
    best.roughness = std::min(best.roughness, rough);
    if (rough > kMedianSpread * best.roughness) break;
    best.clusters = std::move(clusters);
  }
  return best;
}

}  // namespace

double roughness(const Points& points, Index dimension, const Context& context, double quantile) {
  if (points.cols() <= dimension || points.size() <= 2) return 0;
  const RowIds probes = Random(0).sample(points.size(), kProbes);
  const Queries queries{points.select(probes), {}};
  const Index count = std::max<Index>(13, 3 * dimension + 4);
  const Adjacency lists = StableIndex(points).nearest(queries, count, context);
  std::vector<double> shares(probes.size());
  for_each_patch(points, lists, queries.points, context, [&](Patch& patch, Index at) {
    patch.decompose(0);
    shares[at] = patch.share_outside(dimension);
  });
  std::sort(shares.begin(), shares.end());
  return shares[static_cast<std::size_t>(quantile * static_cast<double>(shares.size()))];
}

bool has_flat_centroids(const Points& points, Index dimension, const KmeansOptions& options,
                        const Context& context) {
  if (points.size() < options.rows_per_centroid * options.coarsest) return false;
  const Points narrow = narrowed(points, options, context);
  const Labels clusters = kmeans(narrow, options.coarsest, 0, context);
  return centroid_roughness(narrow, clusters, dimension, context) < kFlat;
}

std::optional<Labels> choose_clusters(const Points& points, const CentroidOptions& options,
                                      const Context& context) {
  if (options.choice == Centroids::none) return {};
  const Points narrow = narrowed(points, options, context);
  if (options.choice == Centroids::counted)
    return kmeans(narrow, options.count, options.seed, context);
  const double own = roughness(narrow, options.dimension, context);
  if (options.choice == Centroids::if_noisy) {
    if (own <= kSmooth) return {};
    Flattest best = flattest_clusters(narrow, own, options, context);
    // Centroids lose detail, so they must be flatter by more than chance makes them.
    return own > kMedianSpread * best.roughness ? std::move(best.clusters) : std::nullopt;
  }
  if (own < kSmooth) return clusters_of_smooth_sheet(narrow, options, context);
  Flattest best = flattest_clusters(narrow, own, options, context);
  return best.clusters ? std::move(best.clusters)
                       : kmeans(narrow, options.count, options.seed, context);
}

}  // namespace lowdim
