#pragma once

#include "graph/components.hpp"
#include "spectral/points.hpp"

// Where neighbours are closer than the noise, each patch is a ball and shows no tangent plane.
// Centroids average the noise away and lie further apart.

namespace lowdim::spectral {

/// Patches with less than this share of their variance outside their planes are flat.
inline constexpr double kFlat = 0.03;

/// A `quantile`, below 1, of the share of a patch's variance outside its leading directions.
double roughness(const Points& points, Index dimension, const Context& context,
                 double quantile = 0.5);

/// Whether a few hundred centroids of the points have flat patches.
bool has_flat_centroids(const Points& points, Index dimension, const Context& context);

/// At most `count` clusters of the points.
Labels cluster(const Points& points, Index count, std::uint64_t seed, const Context& context);

/// The finest clusters, at most `most`, whose centroids are about as flat as any. None if the
/// points themselves will do, unless clusters are `required`. A smooth sheet that so few cannot
/// follow gets more.
Labels flattest_clusters(const Points& points, Index dimension, Index most, bool required,
                         std::uint64_t seed, const Context& context);

}  // namespace lowdim::spectral
