#pragma once

#include "loss/map_loss.hpp"

namespace lowdim {

/// `share` of the weighted mean squared distance of each point from where it is wanted.
class SquaredError final : public MapLoss {
 public:
  /// The wanted points lie about `radius` from their centre.
  explicit SquaredError(double radius) : radius_(radius) {}

  /// Both must stay as they are until the next call. Empty weights are all 1.
  void set_wanted(const MatrixF& wanted, const VectorF& weights, double share = 1) {
    wanted_ = &wanted;
    weights_ = &weights;
    share_ = share;
  }

  Loss evaluate(const RowsF& map, MatrixF& gradient, const Context&) override {
    const double factor = share_ / static_cast<double>(map.rows());
    gradient = map - *wanted_;
    Loss loss;
    for (Index row = 0; row < map.rows(); ++row) {
      const double weight = factor * (weights_->size() > 0 ? (*weights_)[row] : 1);
      loss.value += weight * gradient.row(row).squaredNorm();
      loss.collapsed += weight * radius_ * radius_;
      gradient.row(row) *= static_cast<float>(2 * weight);
    }
    return loss;
  }

 private:
  double radius_;
  const MatrixF* wanted_ = nullptr;
  const VectorF* weights_ = nullptr;
  double share_ = 1;
};

}  // namespace lowdim
