#pragma once

#include "lowdim/context.hpp"

namespace lowdim {

/// For loops that one thread runs over all the rows of a graph.
inline void poll_now_and_then(Index row, const Context& context) {
  if (row % 4096 == 0) context.poll();
}

/// A run of row numbers that something else owns.
struct IdRange {
  const RowId* first;
  const RowId* last;

  IdRange(const RowId* first, const RowId* last) : first(first), last(last) {}
  IdRange(const RowIds& ids) : IdRange(ids.data(), ids.data() + ids.size()) {}

  const RowId* begin() const { return first; }
  const RowId* end() const { return last; }
  Index size() const { return last - first; }
  RowId operator[](Index at) const { return first[at]; }
  /// The first `count`, or as many as there are.
  IdRange head(Index count) const { return {first, count < size() ? first + count : last}; }
};

/// A directed graph with a value on each edge; equally, a matrix in compressed sparse rows.
struct Adjacency {
  std::vector<Index> offsets{0};
  RowIds targets;
  std::vector<double> values;

  Index size() const { return static_cast<Index>(offsets.size()) - 1; }
  IdRange row(Index at) const {
    return {targets.data() + offsets[at], targets.data() + offsets[at + 1]};
  }
  Eigen::Map<const Vector> row_values(Index at) const {
    return {values.data() + offsets[at], offsets[at + 1] - offsets[at]};
  }
  Eigen::Map<Vector> row_values(Index at) {
    return {values.data() + offsets[at], offsets[at + 1] - offsets[at]};
  }

  /// Building row by row: `add` for each edge, then `end_row`.
  void add(RowId target, double value) {
    targets.push_back(target);
    values.push_back(value);
  }
  void end_row() { offsets.push_back(static_cast<Index>(targets.size())); }

  /// Adds all the rows of `other` at the end.
  void append(const Adjacency& other);
};

struct Edge {
  RowId from;
  RowId to;
  double value;
};

/// The graph with more edges, each after those that its row has.
Adjacency with_edges(const Adjacency& graph, std::vector<Edge> edges);

/// The rows of all the parts, in their order.
Adjacency stacked(std::vector<Adjacency> parts);

/// The first `count` edges of each row, or as many as it has.
Adjacency first_edges(const Adjacency& graph, Index count);

/// Every edge of a square graph reversed. Targets rise within a row.
Adjacency transposed(const Adjacency& graph, const Context& context = Context());

/// Every edge in both directions, once. An edge that is there both ways keeps its own value.
Adjacency symmetrized(const Adjacency& graph, const Context& context = Context());

/// The rows in breadth-first order. Edges then join rows that are close in memory.
RowIds breadth_first(const Adjacency& graph, const Context& context);

/// The square graph in which row `order[i]` has become row i.
Adjacency renumbered(const Adjacency& graph, const RowIds& order,
                     const Context& context = Context());

/// For each row, its position in `order`.
RowIds positions_in(const RowIds& order);

}  // namespace lowdim
