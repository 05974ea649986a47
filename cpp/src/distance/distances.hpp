#pragma once

#include <algorithm>

#include "lowdim/context.hpp"
#include "lowdim/rows.hpp"

namespace lowdim {

/// A point among the listed rows that a stray row cannot pull away: the median of five of them.
RowVector central_point(const Rows& rows, const RowIds& ids);

/// Exact distances between blocks of rows, or read from a table, in a unit that keeps their
/// squares in range.
class Distances {
 public:
  /// Rows made ready for `between`.
  struct Block {
    RowIds ids;
    Matrix values;
    std::vector<std::vector<Rows::Entry>> entries;  ///< In place of `values`, for sparse rows.
    Vector squares;
  };

  /// Blocks will be parts of `ids`.
  Distances(const Rows& rows, bool precomputed, const RowIds& ids, const Context& context);

  /// The rows in a block that suits the cache; fewer if they are very wide.
  Index block_rows() const {
    return kind_ == Kind::dense ? std::clamp<Index>((Index{1} << 22) / rows_.cols(), 4, 192) : 192;
  }

  /// What distances have been multiplied by; a power of two.
  double factor() const { return factor_; }

  /// The rows ids[begin], ..., ids[end - 1].
  Block block(const RowIds& ids, Index begin, Index end) const;

  /// NaN for unknown pairs.
  Matrix between(const Block& a, const Block& b) const;

 private:
  enum class Kind { dense, sparse, table };

  double largest_value(const RowIds& ids, Index begin, Index end) const;
  Matrix between_sparse(const Block& a, const Block& b) const;

  Rows rows_;
  Kind kind_;
  RowVector centre_;
  double factor_ = 1;
};

}  // namespace lowdim
