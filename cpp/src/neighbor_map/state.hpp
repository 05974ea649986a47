#pragma once

#include <mutex>

#include "lowdim/neighbor_map.hpp"
#include "lowdim/neighbors.hpp"

namespace lowdim {

/// The indices are built when they are first needed, so that a stored map opens at once.
struct NeighborMap::State {
  const NeighborIndex& row_index(const Context& context);
  const NeighborIndex& place_index(const Context& context);

  /// The nearest distinct rows.
  Neighbors nearest(const Rows& queries, Index count, const Context& context);
  Matrix places_among(const Neighbors& near, const Context& context) const;

  Rows rows;
  NeighborMapParts parts;
  Matrix places;  ///< Of the distinct rows.
  std::mutex mutex;
  std::optional<NeighborIndex> among_rows;
  std::optional<NeighborIndex> among_places;
};

}  // namespace lowdim
