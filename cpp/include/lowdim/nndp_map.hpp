#pragma once

#include "lowdim/nndp.hpp"

// NNDP's network, trained to give the places of a map. The result is an `NndpModel` like any other,
// which holds none of the rows. Of the options, n_components, hidden_layer_sizes, batch_size,
// max_iter, metric, seed and callback count.

namespace lowdim {

/// Learns a NeighborMap of the rows.
NndpFit fit_nndp_neighbors(const Rows& rows, const Vector& sample_weight,
                           const NndpOptions& options, const Context& context);

/// Learns `map`, which has a finite place for each row, and keeps its origin and its units.
NndpFit fit_nndp_to_map(const Rows& rows, const Matrix& map, const Vector& sample_weight,
                        const NndpOptions& options, const Context& context);

}  // namespace lowdim
