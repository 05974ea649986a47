#pragma once

#include <mutex>

#include "lowdim/clustering.hpp"

namespace lowdim {

struct NeighborClustering::State {
  /// Calls `use(row, tally, nearest)` with each row's vote, and the label of a row that it copies.
  template <class Use>
  void vote(const Rows& queries, const Use& use, const Context& context);

  Rows rows;
  ClusteringParts parts;
  Index n_clusters = 0;
  std::mutex mutex;
  std::optional<NeighborIndex>
      index;  ///< Built on first use, so that a stored model opens at once.
};

}  // namespace lowdim
