#pragma once

#include "lowdim/types.hpp"

// Nodes in groups.

namespace lowdim {

struct Labels {
  RowIds of_row;  ///< From 0 to count - 1, or -1 for none.
  Index count = 0;

  /// The rows with each label, rising.
  std::vector<RowIds> members() const;
};

/// The sum of `values` in each group.
Vector group_sums(const Vector& values, const Labels& groups);

inline Vector group_sizes(const Labels& groups) {
  return group_sums(Vector::Ones(static_cast<Index>(groups.of_row.size())), groups);
}

/// The same groups, numbered from 0 by their first members. The `ids` are below their number.
Labels numbered(RowIds ids);

/// The groups of groups: each node gets the label that its group has in `outer`.
Labels nested(const Labels& inner, const Labels& outer);

/// The sets of nodes that are together in both.
Labels intersected(const Labels& a, const Labels& b);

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

}  // namespace lowdim
