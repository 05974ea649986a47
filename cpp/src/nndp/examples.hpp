#pragma once

#include "distance/table.hpp"
#include "nndp/network.hpp"

namespace lowdim::nndp {

/// Rows as the training sees them. Each part has one row an example, or is empty.
struct Examples {
  MatrixF inputs;
  /// What a regression should give.
  MatrixF outputs;
  /// Of mean 1 in the data as a whole.
  VectorF weights;
  /// What far rows were shortened by. Training has no use for it, so `gather` leaves it out.
  Vector excess;

  /// Target distances are the table's entries between `items`, times `table_factor`; or else those
  /// between `points`; or else those between `inputs`, with the squared `remainders` that the
  /// basis left out taken to lie in directions of their own.
  const Table* table = nullptr;
  double table_factor = 1;
  RowIds items;
  MatrixF points;
  VectorF remainders;

  Index size() const { return table ? static_cast<Index>(items.size()) : inputs.rows(); }

  /// Becomes a copy of the listed examples of `all`, in the memory that it has.
  void gather(const Examples& all, const RowId* ids, Index count);

  /// At most `count` examples, drawn at random.
  Examples sample(Index count, Random random) const;
};

/// The rows that a fit learns from.
struct Selection {
  RowIds ids;
  Vector weights;         ///< One for each id, of mean 1; empty if they are equal.
  double population = 0;  ///< The sum of the weights as given.

  Index size() const { return static_cast<Index>(ids.size()); }

  /// At most `count` of the rows, drawn at random, in their order.
  Selection sample(Index count, Random random) const;

  /// The rows at these positions.
  Selection subset(const RowIds& positions) const;
};

/// The rows of positive weight.
Selection weighted_rows(Index n_rows, const Vector& sample_weight);

/// The same, but if few are distinct, they are sorted and their copies merged. Their fit then
/// depends neither on their order nor on whether a weight stands for copies.
Selection distinct_rows(const Rows& rows, const Vector& sample_weight, const Context& context);

/// For each listed row, its length along one fixed direction that suits no data in particular.
Vector row_keys(const Rows& rows, const RowIds& ids, const Context& context);

}  // namespace lowdim::nndp
