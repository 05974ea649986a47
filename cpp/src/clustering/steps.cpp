// Discrete columns.

#include <algorithm>
#include <cmath>

#include "base/quantile.hpp"
#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "clustering/sites.hpp"
#include "distance/metric.hpp"
#include "neighbors/lazy_index.hpp"
#include "neighbors/method.hpp"

namespace lowdim::clustering {
namespace {

/// The usual distance between neighbouring values, or 0 if the values hardly repeat.
double step_of(Vector values) {
  std::sort(values.begin(), values.end());
  const Index count = std::unique(values.begin(), values.end()) - values.begin();
  if (count < 2 || 3 * count > values.size()) return 0;
  return quantile_of(values.segment(1, count - 1) - values.head(count - 1), 0.49);
}

/// For each column, its step if that keeps neighbours apart, and else 0.
Vector parting_steps(const Rows& rows, const NeighborGraph& graph, const Context& context) {
  const Adjacency& lists = graph.edges();
  Random random(0);
  const RowIds sample =
      random.sample(rows.rows(), std::clamp<Index>(200'000 / rows.cols(), 200, 2000));
  const Matrix values = rows.gather(sample);
  const RowIds nodes = picked(graph.nodes(), sample);
  // Further neighbours have to cross a step for want of nearer rows.
  const Vector spacings = Vector::NullaryExpr(count_of(nodes), [&](Index at) {
    const auto distances = lists.row_values(nodes[at]);
    return distances[std::min<Index>(4, distances.size() - 1)];
  });
  const double least = quantile_of(spacings, 0.5) / 2;
  Vector steps = Vector::Zero(rows.cols());
  context.parallel_for(rows.cols(), 64, [&](Index begin, Index end) {
    for (Index c = begin; c < end; ++c) {
      if (values.col(c).maxCoeff() - values.col(c).minCoeff() < least) continue;
      const double step = step_of(values.col(c));
      steps[c] = step >= least ? step : 0;
    }
  });
  return steps;
}

}  // namespace

std::optional<Sites> spread_over_steps(const Rows& rows, const NeighborGraph& graph,
                                       const Gaps& gaps, Index least, const Context& context) {
  // Wider rows are words or genes, whose neighbours differ in many columns at once.
  constexpr Index kMostColumns = 500;
  const Metric metric = graph.metric();
  const MetricForm form = metric.definition().form;
  if ((form != MetricForm::length && form != MetricForm::sum) || rows.cols() > kMostColumns ||
      metric.definition().view)
    return std::nullopt;
  const Vector steps = parting_steps(rows, graph, context);
  if (steps.isZero(0)) return std::nullopt;
  // A few distinct rows of which no two are just a step apart are piles with gaps between them.
  const std::vector<double>& lengths = graph.edges().values;
  if (graph.n_nodes() <= 30 &&
      *std::min_element(lengths.begin(), lengths.end()) > 1.01 * steps.maxCoeff())
    return std::nullopt;

  // So many copies show the density well enough.
  const Index n_nodes = graph.n_nodes();
  const double kept = std::min(1.0, static_cast<double>(std::max<Index>(20'000, 2 * n_nodes)) /
                                        static_cast<double>(rows.rows()));
  const Vector masses = graph.masses();
  RowIds sources;
  for (RowId node = 0; node < n_nodes; ++node) {
    if (!gaps.is_outlier[node])
      sources.insert(sources.end(), std::max<Index>(1, std::lround(kept * masses[node])), node);
  }
  const Index size = count_of(sources);
  if (size < 3) return std::nullopt;

  // Of its sites, a row takes the label of the one that is nearest to it.
  Matrix points = rows.gather(picked(graph.distinct(), sources));
  // Spreading must not drown the other columns. So the step of a rare value, which is wide for the
  // column's standard deviation, is first narrowed.
  Vector widths = steps;
  for (Index c = 0; c < rows.cols(); ++c) {
    if (steps[c] == 0) continue;
    auto column = points.col(c).array();
    column = (column - column.mean()) / steps[c];
    widths[c] *= std::min(1.0, 2 * std::sqrt(column.square().mean()));
    column *= widths[c];
  }
  RowIds of_node(n_nodes, -1);
  Vector nearest = Vector::Constant(n_nodes, HUGE_VAL);
  // With the sum of two draws, the density does not jump from one value to the next. Among many
  // columns no list is short enough to see such a jump, and one draw blurs less.
  const Index n_draws = (steps.array() > 0).count() > 8 ? 1 : 2;
  Random random(0);
  for (RowId site = 0; site < size; ++site) {
    poll_now_and_then(site, context);
    const RowVector shift =
        random.matrix(n_draws, rows.cols()).colwise().sum().cwiseProduct(widths.transpose()) / 2;
    points.row(site) += shift;
    if (shift.stableNorm() >= nearest[sources[site]]) continue;
    nearest[sources[site]] = shift.stableNorm();
    of_node[sources[site]] = site;
  }
  Sites sites{picked(of_node, graph.nodes()), Vector::Zero(size), {}, {}, std::vector<char>(size)};
  for (RowId node = 0; node < n_nodes; ++node) {
    if (of_node[node] >= 0) sites.masses[of_node[node]] = masses[node];
  }
  const Index count = std::min(size - 1, std::max(graph.n_neighbors(), usual_neighbors(size)));
  sites.lists = as_graph(
      NeighborIndex(points, bounded_search(metric, count, 0), context).search_self(count, context));
  sites.islands = find_gaps(*sites.lists, Vector::Ones(size), metric, least, context).islands;
  return sites;
}

}  // namespace lowdim::clustering
