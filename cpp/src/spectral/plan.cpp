#include "spectral/plan.hpp"

#include <algorithm>

namespace lowdim::spectral {
namespace {

/// No dense sample holds more values: 64 MB.
constexpr Index kSampleValues = Index{1} << 23;
/// A covariance from so many rows is right to 2%, and a dimension from half as many to 1%.
constexpr Index kWhiteningRows = 4000;
constexpr Index kDimensionRows = 2000;
/// Enough to part the layers of a roll of ten turns, and searched in a tenth of a second.
constexpr Index kDenseRows = 50'000;
/// Data of higher rank is no thin sheet once whitened, and trying costs the rank squared a row.
constexpr Index kWidestAutomatic = 64;

/// So many centroids are enough for any sheet that is not tightly wound, and hold at most 512 MB.
constexpr Index kMostCentroids = 10'000;
constexpr Index kMostCentroidValues = Index{1} << 26;
/// From three dimensions on, the cost of a solve grows at least as the square of the rows.
constexpr Index kMostSolidCentroids = 4000;
/// Twenty rows for each of the most centroids.
constexpr Index kRowsClustered = 200'000;
/// Fewer centroids cannot follow a roll, and a mean of fewer rows does not halve the noise.
constexpr Index kCoarsestCentroids = 500;
constexpr Index kRowsPerCentroid = 4;
/// A thin sheet keeps its clusters on so many principal axes, where k-means costs far less.
constexpr Index kClusteringAxes = 32;

/// Chance leaves a gap that 12 neighbours do not cross about once in 30,000 rows of a curve, and
/// one that 24 do not cross almost never. A list of over a fortieth of a curve is not local.
constexpr Index kCurveNeighbors = 24;
constexpr Index kListsAlongCurve = 40;
/// In a sample of fewer, a list covers so much of the sheet that any projection keeps it.
constexpr Index kFewestSampled = 200;
constexpr Index kMeasuredNeighbors = 20;

Index centroids_asked(const Request& request) {
  return request.neighbors ? kEveryRow : request.n_centroids;
}

KmeansOptions plan_kmeans(const Rows& rows) {
  return {kCoarsestCentroids, kRowsPerCentroid, kClusteringAxes,
          std::clamp(kSampleValues / rows.cols(), 2 * kClusteringAxes, kDimensionRows)};
}

}  // namespace

Index usual_neighbors(const Request& request, Index n_rows) {
  const Index fewest = request.fewest_neighbors(request.n_components);
  const Index needed = fewest <= kUsualNeighbors ? kUsualNeighbors : fewest + request.n_components;
  return std::max(fewest, std::min(needed, n_rows - 1));
}

Index adapted_neighbors(const Input& input) {
  const Request& request = input.request;
  if (!request.adapts_lists || request.neighbors || input.geometry.dimension >= 1.5)
    return request.n_neighbors;
  return std::max(request.n_neighbors,
                  std::min(kCurveNeighbors, count_of(input.distinct) / kListsAlongCurve));
}

Index sample_rows(const Request& request, Index n_rows) {
  const Index asked = centroids_asked(request);
  return asked == kEveryRow ? n_rows : std::max(kRowsClustered, 10 * asked);
}

GeometryOptions plan_geometry(const Request& request, const Rows& rows) {
  const Index affordable = kSampleValues / rows.cols();
  GeometryOptions geometry;
  if (request.n_components != kAutomatic) geometry.n_components = request.n_components;
  // Given neighbours were found in the input's own space.
  const bool stays = (request.neighbors || !has_coordinates(request.metric)) &&
                     request.whiten == Whiten::automatic;
  geometry.whiten = stays ? Whiten::never : request.whiten;
  geometry.keeps_units = request.keeps_units;
  geometry.max_rank = kWidestAutomatic;
  geometry.sample_rows =
      std::min(std::max(affordable, 8 + 2 * request.n_components), kWhiteningRows);
  geometry.dimension_rows = kDimensionRows;
  geometry.dense_rows = std::min(kDenseRows, affordable);
  geometry.clustering = plan_kmeans(rows);
  geometry.metric = request.metric;
  // A dense sample of wide sparse rows takes far longer than the rest of a walk or of Isomap.
  const bool reads_columns = request.needs_coordinates || geometry.whiten != Whiten::never;
  geometry.by_distances = !has_coordinates(request.metric) ||
                          (rows.is_sparse() && affordable < kWhiteningRows && !reads_columns);
  geometry.trial = request.trial;
  return geometry;
}

CentroidOptions plan_centroids(const Input& input, Index n_points, const Geometry& geometry) {
  const Request& request = input.request;
  CentroidOptions centroids{plan_kmeans(input.rows)};
  const Index asked = centroids_asked(request);
  if (asked == kEveryRow) return centroids;
  const bool is_costly = geometry.is_thin && request.n_components > 2 && geometry.dimension > 2.5 &&
                         n_points > 3 * kMostSolidCentroids && !has_many_rows(input);
  const Index most = is_costly ? kMostSolidCentroids : kMostCentroids;
  const Index budget =
      asked == kAutomatic ? std::min(most, kMostCentroidValues / input.rows.cols()) : asked;
  // The parts of a split graph share the budget, but each needs enough for a graph of its own.
  const Index share = std::max(budget * n_points / count_of(input.distinct),
                               std::min(budget, 8 * (request.n_neighbors + 1)));
  const bool are_many = is_costly || has_many_rows(input);
  const bool are_needed = (are_many || asked != kAutomatic) && share < n_points;
  if (asked == kAutomatic && geometry.is_thin) {
    centroids.choice = are_needed ? Centroids::flattest : Centroids::if_noisy;
  } else if (are_needed) {
    centroids.choice = Centroids::counted;
  }
  centroids.count = are_many || asked != kAutomatic ? share : budget;
  centroids.dimension = request.n_components;
  centroids.seed = request.seed;
  return centroids;
}

IndexOptions plan_search(const Request& request, const Geometry& geometry) {
  // Which rows an approximate search misses depends on the axes, and whitening promises a map that
  // does not.
  const bool is_exact = !geometry.whitening.is_identity() || request.neighbors;
  return {request.metric, is_exact ? Exactness::always : request.exact, request.n_neighbors + 1};
}

AnchorOptions plan_anchors(const Request& request, const Geometry& geometry) {
  AnchorOptions anchors{request.n_neighbors, request.strays};
  anchors.dimension = std::min(request.n_components, geometry.rank);
  // Far above the map's dimension no list is flat, and the check would be slow.
  if (!request.is_foreign() && !request.own_lists && has_coordinates(request.metric) &&
      anchors.dimension > 1 && anchors.dimension < request.n_neighbors &&
      geometry.dimension < static_cast<double>(request.n_components) + 2) {
    // On a sheet of fewer dimensions than the map, all lists are flat, and rightly so.
    const bool is_lower =
        request.adapts_lists && geometry.dimension + 0.5 < static_cast<double>(anchors.dimension);
    anchors.lengthen = is_lower ? Lengthen::if_split : request.lengthen;
    if (is_lower && request.n_neighbors > kUsualNeighbors)
      anchors.usual_neighbors = kUsualNeighbors;
  }
  return anchors;
}

FidelityOptions plan_fidelity(Index n_anchors) {
  const Index sampled = std::min(kMeasuredRows, n_anchors / 4);
  return {kMeasuredNeighbors, kMeasuredRows, sampled < kFewestSampled ? 0 : sampled,
          kUsualNeighbors};
}

}  // namespace lowdim::spectral
