#pragma once

#include <optional>

#include "graph/components.hpp"
#include "knn_graph/points.hpp"

// Where neighbours are closer than the noise, each patch is a ball and shows no tangent plane.
// Centroids average the noise away and lie further apart.

namespace lowdim {

/// Patches with less than this share of their variance outside their planes are flat.
inline constexpr double kFlat = 0.03;
/// Patches this flat cannot be bettered.
inline constexpr double kSmooth = 0.002;
/// The median of a few hundred patches varies by about a quarter between samples.
inline constexpr double kMedianSpread = 1.25;

/// A `quantile`, below 1, of the share of a patch's variance outside its leading directions.
double roughness(const Points& points, Index dimension, const Context& context,
                 double quantile = 0.5);

/// How points are clustered, whatever the number of clusters.
struct KmeansOptions {
  Index coarsest = 0;           ///< The fewest clusters that are tried against noise.
  Index rows_per_centroid = 1;  ///< The fewest, on average, in such clusters.
  /// Points with over twice as many columns are clustered on so many principal axes.
  Index n_axes = 0;
  Index axis_rows = 0;  ///< The sample that gives those axes.
};

enum class Centroids {
  none,
  counted,   ///< As many as `CentroidOptions::count`.
  if_noisy,  ///< The finest that are about as flat as any, if flatter than the points.
  flattest,  ///< The same in any case. A smooth sheet that so few cannot follow gets more.
};

struct CentroidOptions : KmeansOptions {
  Centroids choice = Centroids::none;
  Index count = 0;      ///< The most.
  Index dimension = 0;  ///< Of the sheet.
  std::uint64_t seed = 0;
};

/// Whether the centroids of the coarsest clusters have flat patches.
bool has_flat_centroids(const Points& points, Index dimension, const KmeansOptions& options,
                        const Context& context);

/// The clusters whose centroids stand in for the points, unless the points themselves will do.
std::optional<Labels> choose_clusters(const Points& points, const CentroidOptions& options,
                                      const Context& context);

}  // namespace lowdim
