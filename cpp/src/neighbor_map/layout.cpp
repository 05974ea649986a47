#include "neighbor_map/layout.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "base/require.hpp"
#include "distance/metric.hpp"
#include "lowdim/nndp.hpp"

namespace lowdim::neighbor_map {
namespace {

double quantile_of(Vector values, double share) {
  const auto rank = static_cast<Index>(share * static_cast<double>(values.size()));
  std::nth_element(values.begin(), values.begin() + rank, values.end());
  return values[rank];
}

Matrix nndp_layout(const DistinctRows& rows, const MapPlan& plan, const NeighborMapOptions& options,
                   const Context& context) {
  NndpOptions chosen;
  chosen.n_components = options.n_components;
  chosen.seed = options.seed;
  chosen.max_iter = plan.layout_steps;
  chosen.n_init = 1;
  RowIds learnt = Random(options.seed, 2).sample(rows.size(), plan.layout_rows);
  for (RowId& node : learnt) node = rows.ids[node];
  if (rows.metric.is_precomputed()) {
    return fit_nndp_table(rows.all, {}, chosen, context)
        .result.embedding(rows.ids, Eigen::indexing::all);
  }
  // An angle is the square of a length, and lengths are what a plane can hold.
  const bool is_angle = rows.metric.definition().form == MetricForm::angle;
  const Rows all = is_angle ? rows.metric.view(rows.all) : rows.all;
  if (!is_angle) chosen.metric = rows.metric;
  const NndpModel model = fit_nndp(all.subset(learnt), {}, chosen, context).model;
  return transform(model, all.subset(rows.ids), context);
}

/// A node without a place takes the mean of its neighbours that have one, round after round. What
/// that does not reach is a cluster of its own, and starts in the middle.
Matrix given_layout(const DistinctRows& rows, const Adjacency& probabilities, const Matrix& init,
                    const Context& context) {
  Matrix layout = Matrix::Constant(rows.size(), init.cols(), std::nan(""));
  for (Index row = init.rows() - 1; row >= 0; --row) {
    if (!init.row(row).hasNaN()) layout.row(rows.nodes[row]) = init.row(row);
  }
  RowIds placed;
  RowIds open;
  for (RowId node = 0; node < rows.size(); ++node) {
    (layout.row(node).hasNaN() ? open : placed).push_back(node);
  }
  require(!placed.empty(), "init holds no row without NaN.");
  const RowVector middle = (layout(placed, Eigen::indexing::all) / placed.size()).colwise().sum();
  for (std::size_t before = 0; open.size() != before;) {
    before = open.size();
    const auto place = [&](RowId node) {
      poll_now_and_then(node, context);
      RowVector sum = RowVector::Zero(init.cols());
      double count = 0;
      for (const RowId other : probabilities.row(node)) {
        if (!std::isnan(layout(other, 0))) sum += (layout.row(other) - sum) / ++count;
      }
      if (count > 0) layout.row(node) = sum;
      return count > 0;
    };
    open.erase(std::remove_if(open.begin(), open.end(), place), open.end());
  }
  for (const RowId node : open) layout.row(node) = middle;
  return layout;
}

/// Centred and scaled to a radius of 1. The outer fifth is drawn in, in its order, so that outliers
/// end at the map's edge.
Matrix standardized(Matrix layout) {
  for (auto column : layout.colwise()) column.array() -= quantile_of(column, 0.5);
  const Vector radii = layout.rowwise().stableNorm();
  double inner = quantile_of(radii, 0.8);
  if (inner == 0) inner = radii.maxCoeff();
  if (inner == 0) return layout;
  for (Index row = 0; row < layout.rows(); ++row) {
    layout.row(row) /= std::max(radii[row], inner);
    if (radii[row] > inner) layout.row(row) *= 1 + 0.5 * std::tanh(2 * (radii[row] / inner - 1));
  }
  layout.rowwise() -= layout.colwise().mean().eval();
  return layout * std::sqrt(layout.rows()) / layout.norm();
}

/// Moves each labelled node towards the mean of its class.
Matrix with_classes_together(Matrix layout, const DistinctRows& rows,
                             const NeighborMapOptions& options) {
  for (const RowIds& members : classes_of(rows, options.labels)) {
    RowVector mean = RowVector::Zero(layout.cols());
    for (const RowId row : members) mean += layout.row(rows.nodes[row]) / members.size();
    // Not all the way, since a class needs some extent to unfold from.
    const double share = 0.9 * class_share(options.label_weight);
    for (const RowId row : members) {
      layout.row(rows.nodes[row]) += share * (mean - layout.row(rows.nodes[row]));
    }
  }
  return standardized(std::move(layout));
}

}  // namespace

MatrixF find_layout(const DistinctRows& rows, const Adjacency& probabilities, const MapPlan& plan,
                    const NeighborMapOptions& options, const Context& context) {
  if (options.init.size() > 0) {
    return standardized(given_layout(rows, probabilities, options.init, context)).cast<float>();
  }
  Matrix layout = standardized(nndp_layout(rows, plan, options, context));
  if (options.label_weight > 0) layout = with_classes_together(std::move(layout), rows, options);
  return layout.cast<float>();
}

}  // namespace lowdim::neighbor_map
