#pragma once

#include <memory>

#include "lowdim/neighbors.hpp"

namespace lowdim {

struct Adjacency;

/// Distances along a manifold: shortest paths through the graph that joins each row with its
/// neighbours, in both directions.
class Geodesics {
 public:
  /// Copies of a row count as one neighbour, and are at distance 0 from each other.
  Geodesics(const Rows& points, Index n_neighbors, const Context& context);

  /// From a graph of distances; for the library's own use.
  explicit Geodesics(const Adjacency& graph, const Context& context = Context());

  /// The number of parts of the graph. Distances between different parts are infinite.
  Index n_parts() const { return n_parts_; }

  /// The distances from each source (rows) to every point (columns), in multiples of `unit()`.
  /// The sources are shared among the threads.
  MatrixF from(const RowIds& sources, const Context& context) const;

  /// A power of two near the longest edge, which keeps the distances within the range of float.
  double unit() const { return unit_; }

 private:
  std::shared_ptr<const Adjacency> graph_;
  RowIds nodes_;  // Each point's node in the graph.
  Index n_parts_ = 0;
  double unit_ = 1;
};

}  // namespace lowdim
