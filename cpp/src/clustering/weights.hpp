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

/// The sum of `values` in each group.
Vector group_sums(const Vector& values, const Labels& groups);

inline Vector group_sizes(const Labels& groups) {
  return group_sums(Vector::Ones(static_cast<Index>(groups.of_row.size())), groups);
}

/// The same groups, numbered from 0 by their first members. The `ids` are below their number.
Labels numbered(RowIds ids);

/// The groups of groups: each node gets the label that its group has in `outer`.
Labels nested(const Labels& inner, const Labels& outer);

/// Groups that can be joined.
class Unions {
 public:
  explicit Unions(Index size);

  RowId root(RowId member);
  /// The root of `a` stays one.
  void join(RowId a, RowId b) { parents_[root(b)] = root(a); }
  Labels labels();

 private:
  RowIds parents_;
};

}  // namespace lowdim::clustering
