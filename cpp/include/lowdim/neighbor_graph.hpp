#pragma once

#include <memory>
#include <optional>

#include "lowdim/neighbors.hpp"
#include "lowdim/plan.hpp"

namespace lowdim {

struct Adjacency;
struct Gaps;

/// The neighbours that a graph of so many distinct rows has by default.
Index usual_neighbors(Index n_distinct);

struct NeighborGraphOptions {
  /// Unset, it is 30, or less for few rows, and falls to 15 from 100,000 rows to a million.
  std::optional<Index> n_neighbors;
  /// With "precomputed", the rows are a square table of distances, with NaN for unknown pairs.
  Metric metric = {};
  Exactness exact = Exactness::automatic;
  std::uint64_t seed = 0;
  /// As `IndexOptions::recall`, of a search that is bounded.
  double recall = kUsualRecall;
};

/// Each row's nearest rows. The graph methods, NeighborMap and NeighborClustering take one in place
/// of their own search. Equal rows count once, and the positions of the distinct rows are the
/// graph's *nodes*. It never changes, copies share it, and any number of threads may use it.
class NeighborGraph {
 public:
  /// Searches `rows`, which must be finite and outlive the graph and what is fitted on it.
  NeighborGraph(const Rows& rows, const NeighborGraphOptions& options, const Context& context);

  /// A graph found elsewhere, as a square matrix in compressed sparse rows. Its values are
  /// distances, similarities or all equal; which of these is told from the graph itself.
  NeighborGraph(std::vector<Index> offsets, RowIds targets, std::vector<double> values,
                const Context& context);

  /// This graph among the distinct `rows`, which need not be those that it was made from. A row
  /// whose list is empty, or mostly its own copies, is searched for. Throws std::invalid_argument
  /// if the edges are no shorter in `rows` than random pairs are.
  NeighborGraph on(const Rows& rows, Metric metric, const Context& context) const;

  /// The graph that a method works on. Without a `given` one, `rows` are searched. A given one
  /// needs no `rows`, and must have as many neighbours as `options` state.
  static NeighborGraph for_fit(const Rows& rows, const std::optional<NeighborGraph>& given,
                               const NeighborGraphOptions& options, const Context& context);

  Index n_rows() const { return static_cast<Index>(nodes().size()); }
  Index n_nodes() const { return static_cast<Index>(distinct().size()); }
  /// The first row of each node, rising.
  const RowIds& distinct() const;
  /// The node of each row.
  const RowIds& nodes() const;
  /// The number of rows of each node.
  Vector masses() const;
  /// The length of the usual list.
  Index n_neighbors() const;
  /// Throws std::invalid_argument if a list is shorter.
  void require_neighbors(Index n_neighbors) const;

  /// Whether the lists are lowdim's own search of the rows at hand, and not given from elsewhere.
  bool is_searched() const;
  /// False if it was given with similarities, or with equal values.
  bool has_distances() const;
  /// That of the search.
  Metric metric() const;
  /// The share of the true neighbours that the search found, for a sample.
  double recall() const;
  /// The search's index of the distinct rows, or null if it does not view the rows at hand.
  const NeighborIndex* index() const;
  /// "neighbors", "search" and, of a search, "exact" and "search_recall".
  PlanSummary summary() const;

  /// For each row of a searched graph, the first rows of its nearest nodes.
  Neighbors lists() const;

  /// For the library's own use: the nodes' lists, nearest first, with their distances. Those of a
  /// given graph are in its own units.
  const Adjacency& edges() const;
  /// Its outliers and islands, if a group has at least `least` rows. `rows` are its own, or none.
  Gaps gaps(const Rows& rows, Index least, const Context& context) const;

 private:
  struct State;
  explicit NeighborGraph(State state);

  std::shared_ptr<const State> state_;
};

}  // namespace lowdim
