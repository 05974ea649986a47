#pragma once

#include "lowdim/distance.hpp"
#include "lowdim/whitening.hpp"
#include "prepare/centroids.hpp"
#include "prepare/lengths.hpp"

namespace lowdim {

/// What a sample of the points says about the space in which to look for neighbours.
struct Geometry {
  Whitening whitening;
  /// The numerical rank, exact up to `n_components`.
  Index rank = 0;
  /// The estimated dimension in that space.
  double dimension = 0;
  /// Whether the points, or centroids of them, form a thin sheet of at most `n_components`.
  bool is_thin = false;
};

struct GeometryOptions {
  std::optional<Index> n_components;  ///< None if it is yet to be estimated.
  Whiten whiten = Whiten::never;
  Index max_rank = 0;        ///< The most directions that `Whiten::automatic` whitens.
  Index sample_rows = 0;     ///< For the whitening.
  Index dimension_rows = 0;  ///< Of those, for the dimension.
  Index dense_rows = 0;      ///< For a second look at what may be a tightly wound sheet.
  ClusteringOptions clustering;
  Metric metric;
  bool by_distances = false;  ///< Read no coordinates: no whitening, and the rank is unknown.
  /// Noise raises every estimate of the dimension. So points that seem no sheet get a trial: they
  /// count as one if a map of so many, with its lengths restored, keeps their neighbours.
  Index trial_rows = 0;
  LengthOptions trial_lengths;
  double trial_recall = 1;
};

/// Each test is made after whitening, so an affine map of the points does not change its outcome.
/// With `Whiten::always`, the whitening is left out if it would make all points equidistant.
Geometry estimate_geometry(const Points& points, const GeometryOptions& options,
                           const Context& context);

}  // namespace lowdim
