#pragma once

#include "base/adjacency.hpp"
#include "base/aligned_array.hpp"
#include "distance/pair_keys.hpp"

namespace lowdim {

/// The keys of `PairKeys` to about five digits, and several times sooner. They are found in single
/// precision, except for a pair that is too close for that. Each thread needs its own.
class RoughKeys {
 public:
  RoughKeys(const MeasuredRows& queries, const MeasuredRows& points, double factor);

  /// Chooses the queries, which must stay valid.
  void ask(IdRange queries);

  /// For those at the `positions` among them.
  void of_many(IdRange positions, RowId point, double* keys);

 private:
  /// A scale of 0 if single precision cannot hold the row.
  kernels::ScaledRow scaled_row(const MeasuredRows& rows, RowId id, float* room) const;

  const kernels::Search& kernels_;
  const MeasuredRows& queries_;
  const MeasuredRows& points_;
  double factor_;
  PairKeys exact_;
  const RowId* asking_ = nullptr;
  AlignedArray<float> rows_;  ///< The queries as the metric sees them.
  Eigen::VectorXf least_keys_;
  Eigen::VectorXf point_;
};

}  // namespace lowdim
