#pragma once

#include <memory>

#include "base/adjacency.hpp"
#include "lowdim/context.hpp"
#include "lowdim/distance.hpp"

namespace lowdim {

/// The values of a row that are not zero, by rising column.
using Entries = std::vector<Rows::Entry>;

/// Distances among numbered items, a tile at a time. Any number of threads may use one at once.
class DistanceSource {
 public:
  /// Items made ready for `between`. What it holds beside `ids` is the source's own affair.
  struct Block {
    RowIds ids;
    Matrix values;
    std::vector<Entries> entries;
    Vector squares;
    RowIds blanks;  ///< The positions of rows without a direction.
  };

  /// A tile of a pair loss. If `upper`, only the pairs above its diagonal count.
  struct Targets {
    IdRange rows;
    IdRange cols;
    bool upper;
    double factor;
    float* values;
    Index row_step;
  };

  DistanceSource() = default;
  virtual ~DistanceSource() = default;
  DistanceSource(const DistanceSource&) = delete;
  DistanceSource& operator=(const DistanceSource&) = delete;

  /// What the distances have been multiplied by to keep their squares in range; a power of two.
  double factor() const { return factor_; }

  /// The items in a block that suits the cache.
  virtual Index block_rows() const { return 192; }

  virtual Block block(IdRange ids) const { return {{ids.begin(), ids.end()}, {}, {}, {}, {}}; }

  /// Rows from elsewhere, to be the first block of `between`. For a table, their distances to all
  /// its items.
  virtual Block block_of(const Rows& others, IdRange ids) const = 0;

  /// NaN for unknown pairs.
  virtual Matrix between(const Block& a, const Block& b) const = 0;

  /// Writes the distances times `targets.factor`, and `kernels::kNoTarget` for pairs that are
  /// unknown or do not count.
  virtual void fill(const Targets& targets) const;

 protected:
  /// Brings values up to `largest` into range.
  void set_factor(double largest);

  double factor_ = 1;
};

/// The distances among `rows`, which must outlive the source. Blocks will be parts of `ids`.
std::unique_ptr<DistanceSource> make_distances(const Rows& rows, Metric metric, const RowIds& ids,
                                               const Context& context);

/// ids[begin], ..., ids[end - 1].
inline IdRange part_of(const RowIds& ids, Index begin, Index end) {
  return {ids.data() + begin, ids.data() + end};
}

}  // namespace lowdim
