#include "knn_graph/affinities.hpp"

#include <algorithm>
#include <cmath>

#include "distance/metric.hpp"

namespace lowdim {

double affinity_power(Metric metric) {
  return metric.definition().form == MetricForm::angle ? 1 : 2;
}

void to_probabilities(Eigen::Ref<Vector> distances, double power, double share) {
  const Index count = distances.size();
  if (count == 0) return;
  if (!(distances[count - 1] > distances[0])) {
    distances.setConstant(1 / static_cast<double>(count));
    return;
  }
  Eigen::ArrayXd gaps = distances.array() / distances[count - 1];
  if (power == 2) gaps = gaps.square();
  gaps = (gaps - gaps[0]) / (1 - gaps[0]);
  const Eigen::ArrayXf energies = gaps.cast<float>();
  const double wanted = std::log(std::max(share * static_cast<double>(count), 1.5));
  // Newton's method on log b, along which the entropy falls at the rate b^2 var(energy). Ties may
  // keep the entropy above what is wanted, and b then ends at its bound.
  double low = -5;
  double high = 60;
  double log_rate = std::log(2.5 / std::max<double>(energies.mean(), 1e-3));
  Eigen::ArrayXf scaled(count);
  Eigen::ArrayXf weights(count);
  for (int round = 0; round < 40; ++round) {
    scaled = (energies * static_cast<float>(std::exp(log_rate))).min(60.0f);
    weights = (-scaled).exp();
    const double total = weights.sum();
    const double mean = (weights * scaled).sum() / total;
    const double excess = std::log(total) + mean - wanted;
    if (std::abs(excess) < 1e-4) break;
    (excess > 0 ? low : high) = log_rate;
    const double variance = (weights * scaled.square()).sum() / total - mean * mean;
    const double next = log_rate + std::clamp(excess / std::max(variance, 1e-9), -3.0, 3.0);
    log_rate = next > low && next < high ? next : 0.5 * (low + high);
  }
  distances = weights.cast<double>() / weights.cast<double>().sum();
}

void to_probabilities(Adjacency& graph, double power, double share, const Context& context) {
  const auto body = [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) to_probabilities(graph.row_values(row), power, share);
  };
  context.parallel_for(graph.size(), 256, body, "affinities");
}

}  // namespace lowdim
