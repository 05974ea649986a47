#pragma once

#include "knn_graph/points.hpp"
#include "lowdim/context.hpp"
#include "lowdim/whitening.hpp"

namespace lowdim {

/// The points in the whitened space: the same points if there is nothing to do.
Points whitened(const Points& points, const Whitening& whitening, const Context& context);

/// Which of the principal directions a whitening keeps.
struct WhiteningOptions {
  /// Scale each column to unit variance first, so that units cannot hide a direction.
  bool standardize = true;
  /// With more directions than this, there is no whitening.
  Index max_rank = 0;
  /// Above 0, keep the directions above a floor of noise, if there is one and they are this many.
  Index fewest_above_floor = 0;
  /// The relative rounding error of the input values.
  double precision = 0;
};

struct FittedWhitening {
  Whitening whitening;     ///< The identity if none fits the options.
  Index rank = 0;          ///< The numerical rank, or `max_rank` + 1 if that is less.
  bool has_floor = false;  ///< Whether some directions stand above a floor of noise.
};

/// Centres `sample` and gives it unit covariance. A few far outliers do not count.
FittedWhitening fit_whitening(Matrix sample, const WhiteningOptions& options,
                              const Context& context);

}  // namespace lowdim
