#pragma once

#include "distance/source.hpp"

namespace lowdim::mds {

/// The items of an ordination, and the distances to them. Rows must outlive it.
class Items {
 public:
  /// A table is checked.
  Items(const Rows& rows, Metric metric, const Context& context);

  /// The `count` items that a model was fitted on, for `distances_from` alone.
  static Items fitted(const Rows& rows, Index count, Metric metric, const Context& context);

  Index size() const { return static_cast<Index>(ids_.size()); }
  const RowIds& ids() const { return ids_; }
  const DistanceSource& source() const { return *source_; }
  Index block_rows() const { return source_ ? source_->block_rows() : 64; }

  /// The distances, if they are given and their rows follow each other in memory.
  const Rows* whole_table() const { return table_.rows() > 0 ? &table_ : nullptr; }

  /// The items from `first` on, as many as suit a tile, or at most `count`.
  DistanceSource::Block block(Index first, Index count = 0) const;

  /// A power of two near the largest distance from a few items, in the source's unit. Refuses
  /// items that are all the same.
  double extent(const Context& context) const;

  /// From each of `others` to all items, in the input's unit. NaN is unknown.
  Matrix distances_from(const Rows& others, const Context& context) const;

 private:
  Items() = default;

  RowIds ids_;
  Rows table_;
  std::unique_ptr<DistanceSource> source_;  ///< Null for a fitted table.
};

/// Turns each axis so that its farthest item is on the positive side. Returns the signs.
RowVector turn_to_farthest(Matrix& map);

}  // namespace lowdim::mds
