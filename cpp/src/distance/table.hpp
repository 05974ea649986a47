#pragma once

#include "base/require.hpp"
#include "distance/source.hpp"

namespace lowdim {

/// Single entries of a dense table of distances.
class Table {
 public:
  explicit Table(const Rows& rows) : rows_(rows) {
    require(rows.rows() > 0 && (rows.float_row(0) || rows.double_row(0)),
            "Precomputed distances must be a dense table, with NaN for unknown pairs.");
  }

  Index rows() const { return rows_.rows(); }
  Index cols() const { return rows_.cols(); }

  /// As stored.
  double entry(Index row, Index col) const {
    return rows_.is_single_precision() ? rows_.float_row(row)[col] : rows_.double_row(row)[col];
  }

  /// NaN if unknown. What rounding has made negative is zero.
  double operator()(Index row, Index col) const {
    const double value = entry(row, col);
    return value < 0 ? 0 : value;
  }

  /// The distances of a row from column `first` on, times `factor`.
  void read(Index row, Index first, double factor, Eigen::Ref<RowVector> out) const;

  /// Whether each row follows the last in memory, as it need not in a subset.
  bool is_contiguous() const;

  /// The median of the positive entries in a few rows, or in more until there are some; else 0.
  double typical() const;

 private:
  Rows rows_;
};

/// A table as a source of distances. It may hold lengths of paths through a graph.
class TableDistances final : public DistanceSource {
 public:
  /// With a factor of 1.
  explicit TableDistances(const Rows& table) : table_(table) {}
  /// With a factor that suits the rows `ids`.
  TableDistances(const Rows& table, const RowIds& ids, const Context& context);

  const Table& table() const { return table_; }

  Block block_of(const Rows& others, IdRange ids) const override;
  Matrix between(const Block& a, const Block& b) const override;
  void fill(const Targets& targets) const override;

 private:
  Table table_;
};

/// Differences up to this share of a typical distance are rounding.
constexpr double kTableRounding = 1e-6;

}  // namespace lowdim
