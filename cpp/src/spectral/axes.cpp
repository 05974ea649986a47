#include "spectral/axes.hpp"

#include <algorithm>
#include <cmath>

#include "base/magnitude.hpp"
#include "base/random.hpp"
#include "linalg/product.hpp"
#include "linalg/symmetric_eigen.hpp"

namespace lowdim::spectral {
namespace {

Matrix smoothest_first(const Matrix& axes, const Adjacency& graph) {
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
  return product(axes, symmetric_eigen(energy).vectors);
}

}  // namespace

void settle_ties(Matrix& places, const Vector& eigenvalues, double noise, const Adjacency& graph) {
  for (Index first = 0, last = 1; first < eigenvalues.size(); first = last++) {
    while (last < eigenvalues.size() && std::abs(eigenvalues[last] - eigenvalues[last - 1]) <=
                                            noise + 1e-5 * std::abs(eigenvalues[last])) {
      ++last;
    }
    auto group = places.middleCols(first, last - first);
    if (group.cols() > 1) group = smoothest_first(group, graph);
  }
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

void standardize(Matrix& places, const Vector& masses) {
  for (Index axis = 0; axis < places.cols(); ++axis) {
    auto values = places.col(axis);
    values.array() -= masses.dot(values);
    const double spread = std::sqrt(masses.dot(values.cwiseAbs2()));
    if (spread > 0) values /= spread;
  }
}

void lay_apart(std::vector<Matrix>& charts) {
  const Index cols = charts[0].cols();
  const auto count = static_cast<double>(charts.size());
  const auto per_line = static_cast<std::size_t>(cols == 1 ? count : std::ceil(std::sqrt(count)));
  const auto extent = [](const Matrix& chart, Index axis) {
    return chart.col(axis).maxCoeff() - chart.col(axis).minCoeff();
  };
  const double left = charts[0].col(0).minCoeff();
  const double gap = extent(charts[0], 0) / (2 * std::sqrt(count));
  double x = left;
  double y = cols > 1 ? charts[0].col(1).minCoeff() : 0;
  double height = 0;
  for (std::size_t at = 0; at < charts.size(); ++at) {
    Matrix& chart = charts[at];
    if (at > 0 && at % per_line == 0) {
      x = left;
      y += height + gap;
      height = 0;
    }
    chart.col(0).array() += x - chart.col(0).minCoeff();
    x += extent(chart, 0) + gap;
    if (cols == 1) continue;
    chart.col(1).array() += y - chart.col(1).minCoeff();
    height = std::max(height, extent(chart, 1));
  }
}

}  // namespace lowdim::spectral
