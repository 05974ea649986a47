#pragma once

#include "base/adjacency.hpp"
#include "distance/source.hpp"
#include "neighbors/archive.hpp"

namespace lowdim {

/// Centroids as seen from a point near them, where float32 can still tell them apart.
class LocalCentroids {
 public:
  LocalCentroids() = default;
  LocalCentroids(const Eigen::RowVectorXf& origin, const MatrixF& centroids, IdRange chosen);

  /// For each listed row, half its squared distance to each centroid, less that to the origin.
  MatrixF excess(const MatrixF& rows, IdRange ids) const;

  /// The position of the centroid nearest to each listed row.
  RowIds nearest(const MatrixF& rows, IdRange ids) const;

  /// Half the squared distance from the origin to each centroid.
  const Eigen::RowVectorXf& half_norms() const { return half_norms_; }

  void pass_through(Archive& archive) { archive(origin_, offsets_, half_norms_); }
  void check(Index width) const {
    Archive::expect(origin_.size() == width && offsets_.cols() == width && offsets_.rows() > 0 &&
                    half_norms_.size() == offsets_.rows());
  }

 private:
  Eigen::RowVectorXf origin_;
  MatrixF offsets_;
  Eigen::RowVectorXf half_norms_;
};

/// Space divided into cells that hold about equally many points. A tree of k-means splits leads a
/// row to a leaf, and its cell is the one nearest to it among those around that leaf.
class CellPartition {
 public:
  CellPartition() = default;
  /// Writes the cell of each point to `homes`.
  CellPartition(const MatrixF& points, Index cell_size, std::uint64_t seed, RowIds& homes,
                const Context& context);

  Index size() const { return centroids_.rows(); }
  const MatrixF& centroids() const { return centroids_; }

  /// The cell of each row, which does not depend on the other rows.
  RowIds homes(const MatrixF& rows, const Context& context) const;

  /// The cell and then the cells nearest to it, `count` in all.
  RowIds around(RowId cell, Index count) const;

  void pass_through(Archive& archive) { archive(nodes_, centroids_, around_leaves_, nearest_); }
  void check(Index width) const;
  /// Of `lists` such as `around` gives for all cells.
  void check_lists(const std::vector<RowIds>& lists) const;

 private:
  struct Node {
    void pass_through(Archive& archive) { archive(split, first_child, cell); }

    LocalCentroids split;
    RowId first_child = 0;  ///< 0 in a leaf.
    RowId cell = 0;
  };

  /// Returns the points of each leaf.
  std::vector<RowIds> grow(const MatrixF& points, Index cell_size, std::uint64_t seed,
                           const Context& context);
  /// Moves rows from the cells of their leaves to the nearest ones.
  RowIds settle(const MatrixF& rows, const RowIds& leaves, const Context& context) const;
  std::vector<RowIds> all_around(Index count, const Context& context) const;
  void centre_cells(const MatrixF& points, const RowIds& homes, const Context& context);

  std::vector<Node> nodes_;
  MatrixF centroids_;
  std::vector<RowIds> around_leaves_;
  /// Each cell's nearest ones. Beyond those, `around` measures all again.
  std::vector<RowIds> nearest_;
};

/// Rows sorted by a label, in runs that have one label and are short enough to be a task.
struct Runs {
  Runs(const RowIds& labels, Index longest);

  Index size() const { return static_cast<Index>(starts.size()) - 1; }
  IdRange operator[](Index run) const { return part_of(order, starts[run], starts[run + 1]); }

  RowIds order;
  std::vector<Index> starts;
};

}  // namespace lowdim
