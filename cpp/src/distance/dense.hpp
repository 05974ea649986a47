#pragma once

#include "distance/source.hpp"

namespace lowdim {

/// For `make_distances`. A metric of angles gets the lengths of its chords.
std::unique_ptr<DistanceSource> dense_distances(const Rows& rows, Metric metric, const RowIds& ids,
                                                const Context& context);

/// A point among the listed rows that a stray row cannot pull away: the median of five of them.
RowVector central_point(const Rows& rows, const RowIds& ids);

/// Euclidean distances in single precision among points near the origin, without a copy of them.
/// The ids of a tile must be consecutive.
class PointDistances final : public DistanceSource {
 public:
  /// `remainders`, unless empty, are squared lengths in directions that are each point's own.
  /// Both must stay as they are until the next call.
  void set_points(const MatrixF& points, const Eigen::VectorXf& remainders);

  Block block_of(const Rows& others, IdRange ids) const override;
  Matrix between(const Block& a, const Block& b) const override;
  void fill(const Targets& targets) const override;

 private:
  const MatrixF* points_ = nullptr;
  const float* remainders_ = nullptr;
  Eigen::VectorXf squares_;
};

}  // namespace lowdim
