#pragma once

#include "base/adjacency.hpp"
#include "distance/source.hpp"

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

 private:
  Eigen::RowVectorXf origin_;
  MatrixF offsets_;
  Eigen::RowVectorXf half_norms_;
};

/// Space divided into cells that hold about equally many points. A tree of k-means splits leads a
/// row to a leaf, and its cell is the one nearest to it among those around that leaf.
class CellPartition {
 public:
  /// Writes the cell of each point to `homes`.
  CellPartition(const MatrixF& points, Index cell_size, std::uint64_t seed, RowIds& homes,
                const Context& context);

  Index size() const { return centroids_.rows(); }
  const MatrixF& centroids() const { return centroids_; }

  /// The cell of each row, which does not depend on the other rows.
  RowIds homes(const MatrixF& rows, const Context& context) const;

  /// For each of `cells`, itself and then the cells nearest to it, `count` in all.
  std::vector<RowIds> around(const RowIds& cells, Index count, const Context& context) const;

 private:
  struct Node {
    LocalCentroids split;
    RowId first_child = 0;  ///< 0 in a leaf.
    RowId cell = 0;
  };

  /// Returns the points of each leaf.
  std::vector<RowIds> grow(const MatrixF& points, Index cell_size, std::uint64_t seed,
                           const Context& context);
  /// Moves rows from the cells of their leaves to the nearest ones.
  RowIds settle(const MatrixF& rows, const RowIds& leaves, const Context& context) const;
  void centre_cells(const MatrixF& points, const RowIds& homes, const Context& context);

  std::vector<Node> nodes_;
  MatrixF centroids_;
  std::vector<RowIds> around_leaves_;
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
