#pragma once

#include <optional>

#include "base/adjacency.hpp"
#include "knn_graph/points.hpp"
#include "lowdim/neighbors.hpp"

namespace lowdim {

/// Whether patches can be read from the rows, and not only distances.
inline bool has_coordinates(Metric metric) {
  return std::string_view(metric.name()) == "euclidean";
}

/// Rows to find neighbours for. `own`, unless empty, names the point that each one is.
struct Queries {
  Points points;
  RowIds own;

  Queries select(const RowIds& ids) const {
    return {points.select(ids), own.empty() ? RowIds() : picked(own, ids)};
  }
};

/// The first `count` of each list, with ties settled as `StableIndex` settles them.
Adjacency stable_lists(Adjacency lists, Index count, const Context& context);

/// The graph methods' neighbour index, whose lists rounding does not change: distances that agree
/// to seven digits count as tied, and ties go to the lower index. A point is not its own neighbour.
/// Lists are as long as asked for, or as the points allow.
///
/// It is built on first use. Copies share it, and any number of threads may search it at once.
class StableIndex {
 public:
  /// In a table of distances, the points are rows that were selected from the whole table.
  /// A bounded search of distinct points takes its index and their lists from a `NeighborGraph`.
  explicit StableIndex(Points points, const IndexOptions& options = {Metric(), Exactness::always});

  const Points& points() const { return points_; }
  Metric metric() const;

  bool is_exact(const Context& context) const;

  /// The index of the `kept` points, which rise, numbered as they are listed. Where few are left
  /// out it is this one, passing over them.
  StableIndex among(const RowIds& kept) const;

  /// Builds it now, so that all the threads can help.
  void build(const Context& context) const;

  /// Every point as a query.
  Queries everyone() const;

  Adjacency nearest(const Queries& queries, Index count, const Context& context) const;

 private:
  class Built;

  Adjacency search(const Queries& queries, Index count, const Context& context) const;
  Neighbors search_past(const Queries& queries, Index count, Index spare,
                        const Context& context) const;

  Points points_;
  std::shared_ptr<Built> built_;
  std::shared_ptr<const RowIds> numbers_;  // Of the built points among `points_`; -1 if left out.
};

}  // namespace lowdim
