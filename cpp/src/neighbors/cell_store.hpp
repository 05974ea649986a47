#pragma once

#include "base/aligned_array.hpp"
#include "kernels/cell_scan.hpp"
#include "neighbors/cell_space.hpp"
#include "neighbors/cells.hpp"

namespace lowdim {

/// The points cell by cell, each as 8-bit steps from its centroid, as the scan reads them.
class CellStore {
 public:
  /// Gives any of the points as the cells see them.
  using Project = std::function<CellSpace::Projected(const RowIds&)>;

  CellStore() = default;
  CellStore(const MatrixF& centroids, const RowIds& homes, const Project& project,
            const Context& context);

  /// The places of all the points, cell by cell, with padding between the cells.
  Index n_slots() const { return static_cast<Index>(ids_.size()); }
  Index first_slot(RowId cell) const { return cells_[cell].first_panel * kernels::kCellPanel; }
  IdRange members(RowId cell) const {
    return part_of(ids_, first_slot(cell), first_slot(cell) + cells_[cell].size);
  }

  /// Without those copies that could only tie with a full list of `n_candidates`.
  kernels::CellPoints points(RowId cell, Index n_candidates) const;

  /// Whether a row is farther from its cell than nearly all points are from theirs. `square` is its
  /// squared distance from the centroid, with what the projection leaves out.
  bool is_remote(RowId cell, float square) const {
    return square > remote_square_ || square > remote_ratio_ * cells_[cell].mean_square;
  }

  void pass_through(Archive& archive);
  void check(Index n_points, const MatrixF& centroids) const;

 private:
  struct Cell {
    void pass_through(Archive& archive) { archive(first_panel, size, mean_square, copy_ranks); }

    Index first_panel = 0;
    Index size = 0;
    float mean_square = 0;
    /// In a cell swollen by copies, how many points equal to each come before it. It rises.
    RowIds copy_ranks;
  };

  /// Writes the squared distance of each point to `squares`, by its number.
  void pack(Cell& cell, const Eigen::RowVectorXf& centroid, const RowIds& ids,
            const CellSpace::Projected& projected, Eigen::VectorXf& squares);

  std::vector<Cell> cells_;
  Index slot_bytes_ = 0;
  Index n_bytes_ = 0;
  AlignedArray<std::int8_t> panels_;
  Eigen::VectorXf half_norms_;
  Eigen::VectorXf units_;
  Eigen::VectorX<std::uint32_t> offsets_;
  RowIds ids_;
  float remote_square_ = 0;
  float remote_ratio_ = 0;
};

/// The cell and those nearest to it: `count` in all, or as many more as hold `n_points`.
RowIds cells_holding(const CellPartition& partition, const CellStore& store, RowId cell,
                     Index count, Index n_points);

}  // namespace lowdim
