#pragma once

#include "base/adjacency.hpp"

namespace lowdim {

/// Starts to fetch a row's edges from memory.
inline void prefetch_row(const Adjacency& graph, Index at) {
  for (Index edge = graph.offsets[at]; edge < graph.offsets[at + 1]; edge += 7) {
    __builtin_prefetch(&graph.targets[edge]);
    __builtin_prefetch(&graph.values[edge]);
  }
}

}  // namespace lowdim
