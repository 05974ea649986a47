#pragma once

#include "base/adjacency.hpp"
#include "neighbor_map/plan.hpp"

namespace lowdim::neighbor_map {

/// The rows that a map is made of: one of each set of copies. Their positions are the *nodes*.
struct DistinctRows {
  DistinctRows(const Rows& rows, Metric metric, const Context& context);

  Index size() const { return static_cast<Index>(ids.size()); }

  Rows all;
  Metric metric;
  RowIds ids;    ///< The row of each node.
  RowIds nodes;  ///< The node of each row.
};

/// The rows `ids`. Of a table it is the square among them, which `storage` may come to hold.
Rows rows_among(const Rows& rows, Metric metric, const RowIds& ids, Matrix& storage);

/// The index that a map searches.
NeighborIndex map_index(const Rows& points, Metric metric, Index n_neighbors, std::uint64_t seed,
                        const Context& context);

/// The nearest `n_neighbors` of the edges that are given, with their lengths measured. A row that
/// has none is searched for.
Adjacency measured_graph(const DistinctRows& rows, const Rows& edges, Index n_neighbors,
                         const Context& context);

/// The distinct rows of each class.
std::vector<RowIds> classes_of(const DistinctRows& rows, const RowIds& labels);

/// Moves `class_share` of each labelled node's probabilities to the nearest nodes of its class.
Adjacency with_classes(const Adjacency& probabilities, const DistinctRows& rows, Index n_neighbors,
                       const NeighborMapOptions& options, const Context& context);

}  // namespace lowdim::neighbor_map
