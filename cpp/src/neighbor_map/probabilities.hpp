#pragma once

#include "base/adjacency.hpp"
#include "neighbor_map/plan.hpp"

// How strongly each node is drawn to each of its neighbours.

namespace lowdim::neighbor_map {

/// Lists of distances as weights that sum to 1, or that are all 0 if no neighbour is related.
Adjacency as_probabilities(Adjacency lists, Metric metric, const Context& context);

/// Outliers draw only on each other. Their nearest rows are the edges of many clusters, which they
/// would pull together.
void cut_loose(Adjacency& probabilities, const RowIds& outliers);

/// The nodes of each class.
std::vector<RowIds> classes_of(const NeighborGraph& graph, const RowIds& labels);

/// Moves `class_share` of each labelled node's probabilities to the nearest nodes of its class.
Adjacency with_classes(const Adjacency& probabilities, const Rows& rows, const NeighborGraph& graph,
                       const NeighborMapOptions& options, const Context& context);

}  // namespace lowdim::neighbor_map
