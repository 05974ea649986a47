// The steps of a NeighborMap fit.

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/row_ids.hpp"
#include "clustering/groups.hpp"
#include "knn_graph/given_graph.hpp"
#include "neighbor_map/layout.hpp"
#include "neighbor_map/outline.hpp"
#include "neighbor_map/probabilities.hpp"
#include "neighbor_map/spacing.hpp"
#include "neighbor_map/state.hpp"
#include "neighbors/method.hpp"
#include "quality/recall.hpp"

namespace lowdim {
namespace neighbor_map {
namespace {

Descent draw(const Rows& rows, const NeighborGraph& graph, Adjacency probabilities,
             const RowIds& outliers, const MapPlan& plan, const NeighborMapOptions& options,
             const Context& context) {
  Levels levels(std::move(probabilities), plan, Random(options.seed, 4), context);
  const RowIds seeds = levels.seeds();
  Random random(options.seed, 5);
  MatrixF layout = rows.rows() > 0
                       ? layout_of_rows(rows, graph, seeds, outliers, options, context)
                       : random.matrix(count_of(seeds), options.n_components).cast<float>();
  if (!graph.is_searched()) layout = layout_of_graph(levels.coarsest(), layout, random, context);
  return std::move(levels).draw(layout, context);
}

/// The nodes that have nothing in common with any other.
RowIds unrelated_nodes(const Adjacency& probabilities) {
  RowIds nodes;
  for (RowId node = 0; node < probabilities.size(); ++node) {
    if (probabilities.row_values(node).isZero(0)) nodes.push_back(node);
  }
  return nodes;
}

/// Moves outliers straight out of the map, and unrelated nodes out of it on all sides.
void set_apart(Matrix& places, const RowIds& outliers, const RowIds& unrelated, Random random,
               const Context& context) {
  RowIds ordinary = all_rows(places.rows());
  for (const RowId node : outliers) ordinary[node] = -1;
  for (const RowId node : unrelated) ordinary[node] = -1;
  ordinary.erase(std::remove(ordinary.begin(), ordinary.end(), -1), ordinary.end());
  if (ordinary.size() < 2 || count_of(ordinary) == places.rows()) return;
  const Outline outline(places(ordinary, Eigen::indexing::all), context);
  const double clearance = kApartShare * outline.width();
  for (const RowId node : unrelated) {
    places.row(node) = places.row(ordinary[random.below(count_of(ordinary))]) +
                       clearance * random.matrix(1, places.cols());
  }
  RowIds apart;
  std::set_union(outliers.begin(), outliers.end(), unrelated.begin(), unrelated.end(),
                 std::back_inserter(apart));
  for (const RowId node : apart) places.row(node) = outline.exit_from(places.row(node), clearance);
}

/// For each node, the share of its first neighbours that are nearest to it on the map too.
Vector node_recall(const Adjacency& lists, const RowIds& order, const NeighborIndex& map,
                   const Context& context) {
  Vector recall(lists.size());
  const auto body = [&](Index begin, Index end) {
    const RowIds some(order.begin() + begin, order.begin() + end);
    recall(some) = row_recall(lists, some, map, kScoredNeighbors, Context());
  };
  context.parallel_for(lists.size(), 2048, body, "checking the map");
  return recall;
}

/// The true neighbours of a sample of the nodes, which a given graph need not list.
struct TrueLists {
  TrueLists(const Rows& rows, const NeighborGraph& graph, Metric metric, const Context& context)
      : nodes(Random(0).sample(graph.n_nodes(), 1000)) {
    const Index count =
        std::min(std::max(graph.n_neighbors(), kScoredNeighbors) + 1, graph.n_nodes());
    const NeighborIndex index =
        index_of(rows, graph.distinct(), {metric, Exactness::always, count}, context);
    lists =
        as_graph(without_own(index.search(index.points().subset(nodes), count, context), nodes));
  }

  double kept_by(const NeighborIndex& map, const Context& context) const {
    const Index count = std::min(kScoredNeighbors + 1, map.points().rows());
    const Neighbors near = map.search(map.points().subset(nodes), count, context);
    return row_recall(lists, as_graph(without_own(near, nodes))).mean();
  }

  RowIds nodes;
  Adjacency lists;
};

}  // namespace
}  // namespace neighbor_map

NeighborMapFit fit_neighbor_map(const Rows& rows, const NeighborMapOptions& options,
                                const Context& context) {
  using namespace neighbor_map;
  check_options(rows, options);
  const Metric metric = options.metric;

  // 1. Each row's neighbours, and its affinity to each.
  const NeighborGraph graph = NeighborGraph::for_fit(
      rows, options.neighbors, {options.n_neighbors, metric, Exactness::automatic, options.seed},
      context);
  const Adjacency& edges = graph.edges();
  const MapPlan plan = plan_map(graph.n_nodes(), options);
  Adjacency probabilities = as_probabilities(edges, graph.metric(), context);
  if (options.label_weight > 0)
    probabilities = with_classes(probabilities, rows, graph, options, context);
  const RowIds unrelated = unrelated_nodes(probabilities);
  Vector spacings = spacings_of(edges, context);
  const Gaps gaps = graph.gaps(rows, usual_least_size(graph.n_rows()), context);
  const Vector masses = graph.masses();
  RowIds outliers;
  for (const RowId node : gaps.remote) {
    if (gaps.is_outlier[node]) outliers.push_back(node);
  }
  RowIds lost;  // The other unrelated nodes have so many copies that they are groups.
  for (const RowId node : unrelated) {
    if (gaps.is_outlier[node]) lost.push_back(node);
    if (!gaps.is_outlier[node]) spacings[node] = as_distance(1, metric);
  }
  cut_loose(probabilities, gaps.remote);

  // 2. The map, from coarse to fine or from an earlier one.
  std::optional<EarlierMap> earlier;
  if (options.init.size() > 0) earlier.emplace(options.init, graph, context);
  const Descent descent =
      earlier ? descend(std::move(probabilities), earlier->guide(), plan.stages.back(),
                        Random(options.seed, 4), context)
              : draw(rows, graph, std::move(probabilities), gaps.remote, plan, options, context);
  Matrix places = descent.map.cast<double>();
  set_apart(places, outliers, unrelated, Random(options.seed, 6), context);
  if (earlier) places = earlier->in_own_frame(places);

  // 3. What placing rows needs. The lengths of a given graph are not those of the rows.
  const Index k = graph.n_neighbors();
  std::optional<TrueLists> truth;
  if (rows.rows() > 0 && !graph.is_searched()) truth.emplace(rows, graph, metric, context);
  if (truth)
    spacings =
        spacings_of(measured_lists(edges, rows, metric, graph.distinct(), k, context), context);
  const Adjacency& true_lists = truth ? truth->lists : edges;
  const double unit = novelty_unit(true_lists, spacings, metric, context);
  NeighborMapFit fit{
      NeighborMap(rows, {metric, k, options.seed, places(graph.nodes(), Eigen::indexing::all),
                         graph.distinct(), std::move(spacings), unit}),
      descent.divergence,
      0,
      {},
      plan.stages.back().n_steps,
      graph.summary()};
  if (graph.index() && rows.rows() > 0) fit.map.state_->by_rows.fitted->adopt(*graph.index());

  // 4. How far the map can be trusted.
  const NeighborIndex& map = fit.map.state_->by_places.fitted->get(context);
  const Vector recall = node_recall(edges, descent.order, map, context);
  fit.row_recall = recall(graph.nodes());
  fit.neighbor_recall = truth ? truth->kept_by(map, context) : recall.mean();
  const char* layout = earlier ? "init" : graph.is_searched() && rows.rows() > 0 ? "nndp" : "graph";
  fit.plan.insert(fit.plan.begin(),
                  {{"objective", std::string("divergence")}, {"layout", std::string(layout)}});
  fit.plan.insert(fit.plan.end(),
                  {{"solver", std::string("gradient descent")},
                   {"levels", static_cast<Index>(plan.stages.size())},
                   {"separation", plan.stages.back().late},
                   {"recall_against", std::string(rows.rows() > 0 ? "rows" : "graph")},
                   {"outliers", static_cast<Index>(masses(outliers).sum())},
                   {"unrelated", static_cast<Index>(masses(lost).sum())},
                   {"structure", clustering::has_groups(rows, graph, options.seed, context)}});
  return fit;
}

}  // namespace lowdim
