#pragma once

#include "lowdim/spectral.hpp"
#include "spectral/points.hpp"

namespace lowdim::spectral {

/// What a sample of the points says about the space in which to look for neighbours.
struct Survey {
  Whitening whitening;
  /// The numerical rank, exact up to `n_components`.
  Index rank = 0;
  /// The estimated dimension in that space.
  double dimension = 0;
  /// Whether the points, or centroids of them, form a thin sheet of at most `n_components`.
  bool is_sheet = false;
};

/// Each test is made after whitening, so an affine map of the points does not change its outcome.
/// With `Whiten::always`, the whitening is left out if it would make all points equidistant.
Survey survey(const Points& points, Index n_components, Whiten whiten, const Context& context);

}  // namespace lowdim::spectral
