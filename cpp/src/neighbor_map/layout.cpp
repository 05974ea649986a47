#include "neighbor_map/layout.hpp"

#include <algorithm>
#include <cmath>

#include "base/quantile.hpp"
#include "base/require.hpp"
#include "base/row_ids.hpp"
#include "distance/metric.hpp"
#include "lowdim/nndp.hpp"
#include "neighbor_map/probabilities.hpp"

namespace lowdim::neighbor_map {
namespace {

Matrix nndp_places(const Rows& rows, const NeighborGraph& graph, const RowIds& placed,
                   const RowIds& outliers, const NeighborMapOptions& options,
                   const Context& context) {
  NndpOptions chosen;
  chosen.n_components = options.n_components;
  chosen.seed = options.seed;
  chosen.max_iter = kLayoutSteps;
  chosen.n_init = 1;
  const Metric metric = options.metric;
  if (metric.is_precomputed())
    return fit_nndp_table(rows, {}, chosen, context).result.embedding(placed, Eigen::indexing::all);
  const RowIds sample = Random(options.seed, 2).sample(graph.n_nodes(), kLayoutRows);
  RowIds learnt;
  std::set_difference(sample.begin(), sample.end(), outliers.begin(), outliers.end(),
                      std::back_inserter(learnt));
  learnt = picked(graph.distinct(), learnt);
  // An angle is the square of a length, and lengths are what a plane can hold.
  const bool is_angle = metric.definition().form == MetricForm::angle;
  const Rows all = is_angle ? metric.view(rows) : rows;
  if (!is_angle) chosen.metric = metric;
  const NndpModel model = fit_nndp(all.subset(learnt), {}, chosen, context).model;
  return transform(model, all.subset(placed), context);
}

/// Centred, with a radius of 1. What lies beyond `reach` times the radius of the inner four fifths
/// is drawn in, in its order, so that outliers do not set the scale.
MatrixF standardized(Matrix layout, double reach = 1) {
  for (auto column : layout.colwise()) column.array() -= quantile_of(column, 0.5);
  const Vector radii = layout.rowwise().stableNorm();
  double inner = reach * quantile_of(radii, 0.8);
  if (inner == 0) inner = radii.maxCoeff();
  for (Index row = 0; row < layout.rows() && inner > 0; ++row) {
    layout.row(row) /= std::max(radii[row], inner);
    if (radii[row] > inner) layout.row(row) *= 1 + 0.5 * std::tanh(2 * (radii[row] / inner - 1));
  }
  return unit_sized(layout.cast<float>());
}

/// Moves each labelled seed towards the mean of its class.
void bring_classes_together(MatrixF& layout, const NeighborGraph& graph, const RowIds& seeds,
                            const NeighborMapOptions& options) {
  RowIds positions(graph.n_nodes(), -1);
  for (RowId at = 0; at < count_of(seeds); ++at) positions[seeds[at]] = at;
  // Not all the way, since a class needs some extent to unfold from.
  const auto share = static_cast<float>(0.9 * class_share(options.label_weight));
  for (const RowIds& nodes : classes_of(graph, options.labels)) {
    RowIds members = picked(positions, nodes);
    members.erase(std::remove(members.begin(), members.end(), -1), members.end());
    if (members.empty()) continue;
    const Eigen::RowVectorXf mean = layout(members, Eigen::indexing::all).colwise().mean();
    for (const RowId at : members) layout.row(at) += share * (mean - layout.row(at));
  }
}

}  // namespace

MatrixF layout_of_rows(const Rows& rows, const NeighborGraph& graph, const RowIds& seeds,
                       const RowIds& outliers, const NeighborMapOptions& options,
                       const Context& context) {
  MatrixF layout = standardized(
      nndp_places(rows, graph, picked(graph.distinct(), seeds), outliers, options, context));
  if (options.label_weight == 0) return layout;
  bring_classes_together(layout, graph, seeds, options);
  return standardized(layout.cast<double>());
}

MatrixF layout_of_graph(const Adjacency& graph, const MatrixF& hint, Random random,
                        const Context& context) {
  // Averaging reaches across a large graph only on coarser ones.
  const Coarsening coarse =
      graph.size() > 1000 ? coarsened(graph, 4, random, context) : Coarsening();
  MatrixF layout = hint;
  if (!coarse.seeds.empty() && 2 * coarse.graph.size() < graph.size()) {
    layout = layout_of_graph(coarse.graph, restricted(hint, coarse), Random(random.bits()),
                             context)(coarse.parents, Eigen::indexing::all);
  }
  const auto n_rounds = static_cast<Index>(std::min(std::sqrt(graph.size()), 20.0));
  return standardized(smoothed(std::move(layout), graph, n_rounds, context).cast<double>());
}

EarlierMap::EarlierMap(const Matrix& init, const NeighborGraph& graph, const Context& context)
    : places_(Matrix::Constant(graph.n_nodes(), init.cols(), std::nan(""))) {
  for (Index row = init.rows() - 1; row >= 0; --row) {
    if (!init.row(row).hasNaN()) places_.row(graph.nodes()[row]) = init.row(row);
  }
  RowIds open;
  for (RowId node = 0; node < graph.n_nodes(); ++node)
    (places_.row(node).hasNaN() ? open : placed_).push_back(node);
  require(!placed_.empty(), "init holds no row without NaN.");
  guide_.holds.setZero(graph.n_nodes())(placed_).setOnes();
  MatrixF& layout = guide_.places.setZero(graph.n_nodes(), init.cols());
  layout(placed_, Eigen::indexing::all) = standardized(places_(placed_, Eigen::indexing::all), 4);

  // A node takes the mean of its neighbours that have a place, round after round.
  Eigen::VectorXf is_placed = guide_.holds;
  const auto place = [&](RowId node) {
    poll_now_and_then(node, context);
    for (const RowId other : graph.edges().row(node)) {
      if (is_placed[other] == 0) continue;
      is_placed[node] += 1;
      layout.row(node) += (layout.row(other) - layout.row(node)) / is_placed[node];
    }
    return is_placed[node] > 0;
  };
  for (std::size_t before = 0; open.size() != before;) {
    before = open.size();
    open.erase(std::remove_if(open.begin(), open.end(), place), open.end());
  }
  // What that does not reach is a cluster of its own, and starts beside the others.
  const float edge = 1.2f * layout.col(0).maxCoeff();
  for (const RowId node : open) layout(node, 0) = edge;
}

Matrix EarlierMap::in_own_frame(const Matrix& map) const {
  Matrix before = places_(placed_, Eigen::indexing::all);
  Matrix after = map(placed_, Eigen::indexing::all);
  const RowVector old_centre = before.colwise().mean();
  const RowVector new_centre = after.colwise().mean();
  const double scale =
      (before.rowwise() - old_centre).norm() / (after.rowwise() - new_centre).norm();
  // Placing rows takes the kernel's width to be about 1.
  const bool is_alike = scale > 0.4 && scale < 2.5 && old_centre.norm() < 1e4;
  return is_alike ? Matrix((scale * (map.rowwise() - new_centre)).rowwise() + old_centre) : map;
}

}  // namespace lowdim::neighbor_map
