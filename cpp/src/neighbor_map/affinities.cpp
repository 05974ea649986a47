#include "neighbor_map/affinities.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/ordered_sum.hpp"
#include "base/row_ids.hpp"
#include "kernels/forces.hpp"

namespace lowdim::neighbor_map {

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

namespace {

using kernels::kFanOut;

/// Rows are sorted by length within runs of this many, which are still close in memory.
constexpr Index kSortedRun = 128 * kFanOut;

/// The rows of a graph plus its transpose.
class GraphSum {
 public:
  GraphSum(const Adjacency& graph, const Context& context)
      : graph_(graph), reversed_(transposed(graph, context)) {}

  /// Calls `visit(target, weight)` for each entry. `back` is scratch space.
  template <class Visit>
  void read(Index row, std::vector<double>& back, const Visit& visit) const {
    const IdRange others = reversed_.row(row);
    back.assign(reversed_.row_values(row).begin(), reversed_.row_values(row).end());
    for (Index edge = graph_.offsets[row]; edge < graph_.offsets[row + 1]; ++edge) {
      const RowId target = graph_.targets[edge];
      Index at = 0;
      for (Index left = others.size(); left > 1; left -= left / 2) {
        at += Index{others[at + left / 2] <= target} * (left / 2);
      }
      const bool is_mutual = others.size() > 0 && others[at] == target;
      visit(target, graph_.values[edge] + (is_mutual ? std::exchange(back[at], 0) : 0));
    }
    for (Index at = 0; at < others.size(); ++at) {
      if (back[at] > 0) visit(others[at], back[at]);
    }
  }

 private:
  const Adjacency& graph_;
  Adjacency reversed_;
};

/// Sets the rows of the slices, and their offsets.
Affinities sliced(const GraphSum& sum, Index size, const Context& context) {
  Affinities joint{size, all_rows(size), {0}, {}, {}};
  RowIds lengths(size);
  context.parallel_for(size, kSortedRun, [&](Index begin, Index end) {
    std::vector<double> back;
    for (Index row = begin; row < end; ++row) {
      sum.read(row, back, [&](RowId, double) { ++lengths[row]; });
    }
    std::stable_sort(joint.rows.begin() + begin, joint.rows.begin() + end,
                     [&](RowId a, RowId b) { return lengths[a] > lengths[b]; });
  });
  for (Index first = 0; first < size; first += kFanOut) {
    joint.offsets.push_back(joint.offsets.back() + kFanOut * lengths[joint.rows[first]]);
  }
  joint.rows.resize(joint.n_slices() * kFanOut, joint.rows.back());
  return joint;
}

}  // namespace

Affinities joint_affinities(const Adjacency& graph, const Context& context) {
  const GraphSum sum(graph, context);
  const double total = 2 * std::accumulate(graph.values.begin(), graph.values.end(), 0.0);
  Affinities joint = sliced(sum, graph.size(), context);
  joint.targets.resize(joint.offsets.back());
  joint.weights.resize(joint.offsets.back());
  const auto fill = [&](Index begin, Index end) {
    const Index first = joint.offsets[begin];
    auto weights = joint.weights.segment(first, joint.offsets[end] - first).setZero().array();
    joint.targets.segment(first, weights.size()).setZero();
    std::vector<double> back;
    for (Index at = begin * kFanOut; at < std::min(end * kFanOut, joint.size); ++at) {
      Index edge = joint.offsets[at / kFanOut] + at % kFanOut;
      sum.read(joint.rows[at], back, [&](RowId target, double weight) {
        joint.targets[edge] = target;
        // Denormal numbers would slow every step.
        joint.weights[edge] = static_cast<float>(std::max(weight / total, 1e-20));
        edge += kFanOut;
      });
    }
    return -static_cast<double>((weights * weights.max(1e-20f).log()).sum());
  };
  joint.entropy = ordered_sum(joint.n_slices(), 32, 0.0, fill, context);
  return joint;
}

}  // namespace lowdim::neighbor_map
