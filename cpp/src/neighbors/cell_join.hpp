#pragma once

#include <cmath>

#include "neighbors/cell_queries.hpp"

namespace lowdim {

/// Candidates for all the points at once. Of the `n_cells` around its own, each point scans the
/// `n_probes` or so nearest to it, and is offered to their points in return. Two neighbours then
/// meet if either looks into the other's cell, which saves about three quarters of the scan. The
/// lists are numbered as the store's slots.
Candidates joined_cells(const CellPartition& partition, const CellStore& store,
                        const CellStore::Project& project, Index n_cells, double n_probes,
                        Index n_candidates, const Context& context);

/// The least `n_probes` at which a point of `home` scans a cell that `rank` others are nearer than.
/// Each cell rounds that number at another fraction, so that the recall rises smoothly.
inline double probes_for_rank(RowId home, Index rank) {
  return static_cast<double>(rank) + std::fmod(0.618034 * home, 1.0);
}

}  // namespace lowdim
