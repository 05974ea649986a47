#pragma once

#include "graph/components.hpp"

// Symmetric graphs of positive weights, without edges from a node to itself.

namespace lowdim::clustering {

/// Sums of positive weights by label, for the few labels that one node or group meets.
class Tally {
 public:
  explicit Tally(Index n_labels) : sums_(n_labels), labels_(n_labels + 1) {}

  void add(RowId label, double weight) {
    // Without a branch, which could not be predicted.
    labels_[count_] = label;
    count_ += Index{sums_[label] == 0};
    sums_[label] += weight;
  }

  double operator[](RowId label) const { return sums_[label]; }
  /// In the order in which they were met.
  IdRange labels() const { return {labels_.data(), labels_.data() + count_}; }

  void clear() {
    for (const RowId label : labels()) sums_[label] = 0;
    count_ = 0;
  }

 private:
  std::vector<double> sums_;
  RowIds labels_;
  Index count_ = 0;
};

/// Calls `visit(target, weight)` for each edge of a node.
template <class Visit>
void for_each_edge(const Adjacency& graph, Index node, const Visit& visit) {
  const Index end = graph.offsets[node + 1];
  for (Index at = graph.offsets[node]; at < end; ++at) visit(graph.targets[at], graph.values[at]);
}

/// A directed graph plus its transpose. Edges of weight 0 are left out.
Adjacency both_ways(const Adjacency& directed, const Context& context);

/// The graph among the groups, in which the weights between two groups add up.
Adjacency contracted(const Adjacency& graph, const Labels& groups, const Context& context);

/// The graphs within each of some groups. The arguments must outlive it.
class Subgraphs {
 public:
  Subgraphs(const Adjacency& graph, const Labels& groups);

  /// Its nodes are the group's `members`.
  Adjacency of(Index group) const;

  std::vector<RowIds> members;
  RowIds positions;  ///< Of each node, among the members of its group.

 private:
  const Adjacency& graph_;
  const RowIds& groups_;
};

}  // namespace lowdim::clustering
