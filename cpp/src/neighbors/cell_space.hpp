#pragma once

#include "base/adjacency.hpp"
#include "lowdim/rows.hpp"
#include "neighbors/archive.hpp"

namespace lowdim {

/// What the axes leave out of two near rows is partly the same, so a part of it counts.
constexpr float kRemainderShare = 0.5f;

/// Takes rows to single precision near the origin, and perhaps onto their leading axes.
class CellSpace {
 public:
  CellSpace() = default;
  /// Onto `n_axes` axes, if that is not 0 and they hold `least_variance` of the variance.
  CellSpace(const Rows& points, Index n_axes, double least_variance, std::uint64_t seed,
            const Context& context);

  double scale() const { return scale_; }
  bool is_lossy() const { return axes_.size() > 0; }
  Index width() const { return is_lossy() ? axes_.cols() : centre_.size(); }

  struct Projected {
    MatrixF rows;
    Eigen::VectorXf remainders;  ///< The squared lengths that the axes leave out.
  };

  /// No row's result depends on the others.
  Projected project(const Rows& rows, const Context& context) const;

  void pass_through(Archive& archive) { archive(centre_, scale_, axes_); }
  void check(Index n_cols) const {
    Archive::expect(centre_.size() == n_cols && (axes_.size() == 0 || axes_.rows() == n_cols));
  }

 private:
  RowVector centre_;
  double scale_ = 1;
  MatrixF axes_;
};

}  // namespace lowdim
