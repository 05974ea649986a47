#pragma once

#include "lowdim/clustering.hpp"
#include "neighbors/lazy_index.hpp"

namespace lowdim {

struct NeighborClustering::State {
  Rows rows;
  ClusteringParts parts;
  Index n_clusters = 0;
  std::shared_ptr<LazyIndex> index;
};

}  // namespace lowdim
