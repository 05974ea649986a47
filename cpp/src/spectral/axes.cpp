#include "spectral/axes.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>
#include <utility>

#include "base/magnitude.hpp"
#include "base/random.hpp"
#include "linalg/product.hpp"
#include "linalg/symmetric_eigen.hpp"
#include "linalg/ties.hpp"

namespace lowdim::spectral {
namespace {

Matrix turn_by_smoothness(const Matrix& axes, const Adjacency& graph) {
  Matrix energy = Matrix::Zero(axes.cols(), axes.cols());
  RowVector step(axes.cols());
  Random random(0);
  for (Index row = 0; row < graph.size(); ++row) {
    const double weight = 1 + 0.1 * random.uniform();  // Uneven, to decide on a regular grid too.
    for (const RowId target : graph.row(row)) {
      step = axes.row(target) - axes.row(row);
      for (Index axis = 0; axis < step.size(); ++axis)
        energy.row(axis) -= weight * step[axis] * step;
    }
  }
  return symmetric_eigen(energy).vectors;
}

}  // namespace

void smoothest_first(Matrix& places, const Vector& eigenvalues, double noise,
                     const Adjacency& graph) {
  settle_ties(places, eigenvalues, eigenvalues.size(), {noise, 1e-5},
              [&](const Matrix& axes) { return turn_by_smoothness(axes, graph); });
}

void settle_signs(Matrix& places) {
  for (Index axis = 0; axis < places.cols(); ++axis) {
    const Eigen::ArrayXd values =
        places.col(axis) * unit_factor(places.col(axis).cwiseAbs().maxCoeff());
    double sign = values.cube().sum();
    if (std::abs(sign) <= 1e-4 * values.cube().abs().sum()) {
      const double large = 0.7 * std::sqrt(values.square().mean());
      sign = *std::find_if(values.begin(), values.end(),
                           [&](double value) { return std::abs(value) >= large; });
    }
    if (sign < 0) places.col(axis) *= -1;
  }
}

void align_signs(Matrix& vectors, const Adjacency& graph, const Context& context) {
  const Adjacency both_ways = symmetrized(graph);
  constexpr double kDone = HUGE_VAL;
  std::vector<double> best(graph.size(), -1);
  std::priority_queue<std::tuple<double, RowId, RowId>> frontier;
  frontier.emplace(1, 0, 0);
  for (Index step = 0; !frontier.empty(); ++step) {
    if (step % 4096 == 0) context.poll();
    const auto [agreement, row, from] = frontier.top();
    frontier.pop();
    if (std::exchange(best[row], kDone) == kDone) continue;
    if (vectors.row(row).dot(vectors.row(from)) < 0) vectors.row(row) *= -1;
    for (const RowId next : both_ways.row(row)) {
      const double offer = std::abs(vectors.row(next).dot(vectors.row(row)));
      if (offer > best[next]) frontier.emplace(best[next] = offer, next, row);
    }
  }
}

void standardize(Matrix& places, const Vector& masses) {
  for (Index axis = 0; axis < places.cols(); ++axis) {
    auto values = places.col(axis);
    values.array() -= masses.dot(values);
    const double spread = std::sqrt(masses.dot(values.cwiseAbs2()));
    if (spread > 0) values /= spread;
  }
}

}  // namespace lowdim::spectral
