#pragma once

#include "base/adjacency.hpp"
#include "base/random.hpp"

// Smaller graphs of the same shape. A graph's lists hold probabilities, which sum to at most 1.

namespace lowdim::neighbor_map {

struct Coarsening {
  RowIds parents;  ///< The coarse node of each node.
  RowIds seeds;    ///< The node around which each coarse one has formed.
  Adjacency graph;
};

/// One node in `ratio` is a seed, and each of the others joins the seed to which it is most tied.
Coarsening coarsened(const Adjacency& graph, Index ratio, Random random, const Context& context);

/// For each coarse node, the mean of its nodes' places.
MatrixF restricted(const MatrixF& places, const Coarsening& coarse);

/// Each place is replaced by the mean of its neighbours', round after round.
MatrixF smoothed(MatrixF places, const Adjacency& graph, Index n_rounds, const Context& context);

}  // namespace lowdim::neighbor_map
