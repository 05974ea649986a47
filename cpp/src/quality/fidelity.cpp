#include "quality/fidelity.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/magnitude.hpp"
#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "linalg/product.hpp"
#include "linalg/symmetric_eigen.hpp"
#include "quality/recall.hpp"

namespace lowdim {
namespace {

double unit_of(const Adjacency& lists) {
  return unit_factor(*std::max_element(lists.values.begin(), lists.values.end()));
}

/// The linear image of `places` in which the steps from the rows `origins` along their `lists`
/// spread evenly over all directions.
Matrix isotropic(const Matrix& places, const RowIds& origins, const Adjacency& lists,
                 const Context& context) {
  const Index dimension = places.cols();
  const RowVector largest = places.cwiseAbs().colwise().maxCoeff();
  const Matrix scaled =
      places * largest.unaryExpr([](double value) { return unit_factor(value); }).asDiagonal();
  const double unit = unit_of(lists);
  Matrix spread = Matrix::Zero(dimension, dimension);
  Matrix steps;
  for (Index at = 0; at < lists.size(); ++at) {
    if (at % 64 == 0) context.poll();
    // Each list counts alike, however far it reaches.
    const double radius = std::max(unit * lists.row_values(at).maxCoeff(), 1e-100);
    steps.resize(lists.row(at).size(), dimension);
    for (Index step = 0; step < steps.rows(); ++step) {
      steps.row(step) = (scaled.row(lists.row(at)[step]) - scaled.row(origins[at])) / radius;
    }
    multiply(steps.transpose(), steps, spread, Into::add);
  }
  const Eigenpairs axes = symmetric_eigen(spread);
  const Vector spreads = axes.values.cwiseMax(1e-14 * axes.values[0] + 1e-300).cwiseSqrt();
  return product(scaled, Matrix(axes.vectors * spreads.cwiseInverse().asDiagonal()), context);
}

}  // namespace

Yardstick::Yardstick(const StableIndex& index, const Adjacency& graph,
                     const FidelityOptions& options, const Context& context) {
  add_scale(all_rows(graph.size()), graph, options.n_neighbors, options.n_probes);
  if (options.sample_rows == 0) return;
  RowIds sample = Random(0).sample(graph.size(), options.sample_rows);
  const StableIndex among = index.among(sample);
  add_scale(std::move(sample), among.nearest(among.everyone(), options.sample_neighbors, context),
            options.sample_neighbors, options.n_probes);
}

void Yardstick::add_scale(RowIds rows, const Adjacency& graph, Index n_neighbors, Index n_probes) {
  Scale scale{std::move(rows), Random(0).sample(graph.size(), n_probes), {}, n_neighbors, {}};
  RowIds last_met(graph.size(), -1);
  for (const RowId probe : scale.probes) {
    RowIds& near = scale.within_two_steps.emplace_back();
    const auto meet = [&](RowId row) {
      if (std::exchange(last_met[row], probe) != probe) near.push_back(row);
    };
    for (Index at = 0; at < graph.row(probe).size(); ++at) {
      const RowId next = graph.row(probe)[at];
      scale.lists.add(next, graph.row_values(probe)[at]);
      meet(next);
      if (at >= n_neighbors) continue;
      for (const RowId beyond : graph.row(next).head(n_neighbors)) meet(beyond);
    }
    scale.lists.end_row();
  }
  scales_.push_back(std::move(scale));
}

Fidelity Yardstick::measure(const Matrix& places, const Context& context) const {
  Fidelity best;
  for (const Scale& scale : scales_) {
    const Fidelity own = measure(scale, places(scale.rows, Eigen::indexing::all), context);
    if (own.even_recall >= best.even_recall) best = own;
  }
  return best;
}

Fidelity Yardstick::measure(const Scale& scale, const Matrix& places, const Context& context) {
  const StableIndex map{Points(isotropic(places, scale.probes, scale.lists, context))};
  const Adjacency beside =
      map.nearest({map.points().select(scale.probes), scale.probes}, scale.n_neighbors, context);
  const double unit = unit_of(scale.lists);
  const Eigen::ArrayXd kept = row_recall(scale.lists, beside);
  Eigen::ArrayXd trusted(beside.size());
  Eigen::ArrayXd stretches(beside.size());
  for (Index at = 0; at < beside.size(); ++at) {
    const IdRange own = scale.lists.row(at).head(beside.row(at).size());
    trusted[at] = share_known(scale.within_two_steps[at], beside.row(at), (own.size() + 1) / 2);
    const double stretch = beside.row_values(at).head(own.size()).sum() /
                           (unit * scale.lists.row_values(at).head(own.size())).sum();
    stretches[at] = stretch > 1e-100 ? std::min(stretch, 1e100) : 1e-100;
  }
  Eigen::ArrayXd sorted = stretches;
  const auto usual = sorted.begin() + sorted.size() / 2;
  std::nth_element(sorted.begin(), usual, sorted.end());
  return {kept.mean(), (kept * (stretches / *usual).min(*usual / stretches)).mean(),
          trusted.mean()};
}

}  // namespace lowdim
