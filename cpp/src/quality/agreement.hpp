#pragma once

#include "lowdim/metrics.hpp"

namespace lowdim {

/// How the distances D of an input agree with the distances d of its map.
struct Agreement {
  double scale = 1;  ///< Eq. 9: the factor of d that comes closest to D.
  double error = 0;  ///< Eq. 10.
};

/// Over the pairs of the rows `ids`, each weighted by the product of its rows' `weights`, which
/// follow `ids` or are empty. Of the options, the metric and `rescale` count.
Agreement measure_agreement(const Rows& input, const Rows& map, const RowIds& ids,
                            const Vector& weights, const MetricOptions& options,
                            const Context& context);

/// Checks what every metric needs of its arguments, and returns the rows of the sample, or all.
RowIds checked_sample(const Rows& input, const Rows& map, const MetricOptions& options,
                      const Context& context);

}  // namespace lowdim
