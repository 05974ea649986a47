#pragma once

#include "kernels/cell_scan.hpp"
#include "neighbors/cell_space.hpp"
#include "neighbors/cells.hpp"

namespace lowdim {

/// The points cell by cell, each as 8-bit steps from its centroid, as the scan reads them.
class CellStore {
 public:
  CellStore() = default;
  /// `project` gives any of the points as the cells see them.
  CellStore(const MatrixF& centroids, const RowIds& homes,
            const std::function<CellSpace::Projected(const RowIds&)>& project,
            const Context& context);

  IdRange members(RowId cell) const {
    const RowId* first = ids_.data() + cells_[cell].first_panel * kernels::kCellPanel;
    return {first, first + cells_[cell].size};
  }

  /// Without those copies that could only tie with a full list of `n_candidates`.
  kernels::CellPoints points(RowId cell, const MatrixF& centroids, Index n_candidates) const;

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
  RowMajor<std::int8_t> panels_;  ///< One a row.
  Eigen::VectorXf half_norms_;
  Eigen::VectorXf units_;
  Eigen::VectorX<std::uint16_t> offsets_;
  RowIds ids_;
  float remote_square_ = 0;
  float remote_ratio_ = 0;
};

}  // namespace lowdim
