#include "prepare/lengths.hpp"

#include <algorithm>
#include <cmath>

#include "base/ordered_sum.hpp"
#include "base/random.hpp"
#include "linalg/classical_scaling.hpp"
#include "lowdim/geodesic.hpp"

namespace lowdim {
namespace {

/// Each step moves a row to where its pairs would put it (de Leeuw, 1977), plus this share of its
/// last move. A line search would be faster, but would let rounding choose between maps.
constexpr double kMomentum = 0.8;

class PathStress {
 public:
  PathStress(const Adjacency& graph, const LengthOptions& options, const Context& context)
      : edges_(symmetrized(graph, context)),
        landmarks_(Random(0).sample(graph.size(), options.n_landmarks)) {
    const Geodesics geodesics(graph, context);
    paths_ = geodesics.from(landmarks_, context).transpose();
    for (double& length : edges_.values) length /= geodesics.unit();
    // Edges are mostly noise, so none weighs more than a path of a few. Nor does a landmark, which
    // stands for all the rows around it, weigh more than it would at the edge of those.
    shortest_edge_ =
        3 * Eigen::Map<const Vector>(edges_.values.data(), edges_.offsets.back()).mean();
    shortest_path_ =
        std::max(shortest_edge_, 2 * paths_.rowwise().minCoeff().cast<double>().mean());
  }

  Matrix classical_start(Index dimension, const Context& context) const {
    return landmark_scaling(MatrixF(paths_.transpose()), landmarks_, dimension, context).places;
  }

  /// Returns the stress before the last step.
  double relax(Matrix& places, Index n_steps, const Context& context) const {
    Matrix moves = Matrix::Zero(places.rows(), places.cols());
    double stress = 0;
    for (Index step = 0; step < n_steps; ++step) {
      context.report("restoring lengths", step, n_steps);
      const Eigen::ArrayXXd landmarks = places(landmarks_, Eigen::indexing::all);
      const auto some = [&](Index begin, Index end) {
        return pull(places, landmarks, begin, end, moves);
      };
      stress = ordered_sum(places.rows(), 128, 0.0, some, context);
      places += moves;
    }
    return stress;
  }

 private:
  /// Updates the moves of the rows in [begin, end), and returns their part of the stress.
  double pull(const Matrix& places, const Eigen::ArrayXXd& landmarks, Index begin, Index end,
              Matrix& moves) const {
    const double mass = static_cast<double>(places.rows()) / static_cast<double>(landmarks.rows());
    Eigen::ArrayXd targets;
    Eigen::ArrayXd weights;
    Eigen::ArrayXd gaps;
    RowVector force(places.cols());
    double stress = 0;
    for (Index row = begin; row < end; ++row) {
      targets = paths_.row(row).cast<double>();
      weights = mass / targets.max(shortest_path_).square();
      gaps.setConstant(targets.size(), kTouching);
      for (Index c = 0; c < force.size(); ++c) gaps += (places(row, c) - landmarks.col(c)).square();
      gaps = gaps.sqrt();
      stress += (weights * (gaps - targets).square()).sum();
      double total = weights.sum();
      weights *= targets / gaps - 1;
      for (Index c = 0; c < force.size(); ++c) {
        force[c] = (weights * (places(row, c) - landmarks.col(c))).sum();
      }
      for (Index edge = edges_.offsets[row]; edge < edges_.offsets[row + 1]; ++edge) {
        const double* other = &places(edges_.targets[edge], 0);
        const double target = edges_.values[edge];
        double gap = kTouching;
        for (Index c = 0; c < force.size(); ++c) {
          gap += (places(row, c) - other[c]) * (places(row, c) - other[c]);
        }
        gap = std::sqrt(gap);
        const double counted = std::max(target, shortest_edge_);
        const double weight = 1 / (counted * counted);
        stress += weight * (gap - target) * (gap - target);
        total += weight;
        const double push = weight * (target / gap - 1);
        for (Index c = 0; c < force.size(); ++c) force[c] += push * (places(row, c) - other[c]);
      }
      moves.row(row) = kMomentum * moves.row(row) + force / total;
    }
    return stress;
  }

  /// Added to each squared distance, so that two rows on one place push each other nowhere.
  static constexpr double kTouching = 1e-30;

  Adjacency edges_;
  RowIds landmarks_;
  MatrixF paths_;  // One row for each point.
  double shortest_edge_ = 0;
  double shortest_path_ = 0;
};

}  // namespace

Restored with_lengths_restored(const Adjacency& graph, Index dimension,
                               const LengthOptions& options, const Context& context) {
  const PathStress stress(graph, options, context);
  Matrix places = stress.classical_start(dimension, context);
  const double sum = stress.relax(places, options.n_steps, context);
  return {std::move(places), std::sqrt(sum) / static_cast<double>(graph.size())};
}

}  // namespace lowdim
