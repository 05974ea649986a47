// The steps of a NeighborMap fit.

#include <algorithm>
#include <utility>

#include "neighbor_map/descent.hpp"
#include "neighbor_map/layout.hpp"
#include "neighbor_map/repulsion.hpp"
#include "neighbor_map/state.hpp"
#include "neighbors/method.hpp"

namespace lowdim {
namespace neighbor_map {
namespace {

/// The nearest neighbours of a sample of the nodes, to hold the map against.
class KnownNeighbors {
 public:
  KnownNeighbors(const Adjacency& graph, const MapPlan& plan, Random random)
      : nodes_(random.sample(graph.size(), plan.n_measured)) {
    for (const RowId node : nodes_) {
      const IdRange near = graph.row(node);
      lists_.emplace_back(near.begin(), near.begin() + std::min(kScoredNeighbors, near.size()));
    }
  }

  double kept_by(const NeighborIndex& map, const Context& context) const {
    const Index count = std::min(kScoredNeighbors + 1, map.points().rows());
    const Neighbors found =
        without_own(map.search(map.points().subset(nodes_), count, context), nodes_);
    Index kept = 0;
    Index total = 0;
    for (Index at = 0; at < found.indices.rows(); ++at) {
      const auto size = static_cast<Index>(lists_[at].size());
      for (const RowId id : lists_[at])
        kept += (found.indices.row(at).head(size).array() == id).count();
      total += size;
    }
    return static_cast<double>(kept) / static_cast<double>(std::max<Index>(total, 1));
  }

 private:
  RowIds nodes_;
  std::vector<RowIds> lists_;
};

Vector mean_lengths(const Adjacency& graph) {
  Vector means(graph.size());
  for (Index row = 0; row < graph.size(); ++row) {
    means[row] = (graph.row_values(row) / static_cast<double>(graph.row(row).size())).sum();
  }
  return means;
}

}  // namespace
}  // namespace neighbor_map

NeighborMapFit fit_neighbor_map(const Rows& given, const NeighborMapOptions& options,
                                const Context& context) {
  using namespace neighbor_map;
  check_options(given, options);
  const Metric metric = options.metric;
  DistinctRows rows(given, metric, context);
  const MapPlan plan = plan_map(rows.size(), options);
  const Index k = plan.n_neighbors;

  // 1. Each row's neighbours, and its affinity to each.
  Matrix table;
  std::optional<NeighborIndex> index;
  if (!options.neighbors) {
    index = map_index(rows_among(given, metric, rows.ids, table), metric, k, options.seed, context);
  }
  Adjacency graph = index ? as_graph(index->search_self(k, context))
                          : measured_graph(rows, *options.neighbors, k, context);
  const KnownNeighbors sample(graph, plan, Random(options.seed, 3));
  NeighborMapParts parts{metric, k, options.seed, {}, {}, mean_lengths(graph)};
  to_probabilities(graph, affinity_power(metric), kPerplexityShare, context);
  if (options.label_weight > 0) graph = with_classes(graph, rows, k, options, context);

  // 2. The layout. In its order, rows that attract each other are close in memory.
  const MatrixF layout = find_layout(rows, graph, plan, options, context);
  const RowIds order = tree_order(layout, context);
  graph = renumbered(graph, order, context);
  const Affinities affinities = joint_affinities(std::exchange(graph, {}), context);

  // 3. The map.
  const Descent descent = descend(affinities, layout(order, Eigen::indexing::all), plan.schedule,
                                  Random(options.seed, 4), context);
  const MatrixF places = descent.map(positions_in(order), Eigen::indexing::all);
  parts.places = places(rows.nodes, Eigen::indexing::all).cast<double>();
  parts.distinct = std::move(rows.ids);  // Not a copy, since the index points into it.

  NeighborMapFit fit{NeighborMap(given, std::move(parts)), descent.divergence, 0,
                     plan.schedule.n_steps, summary(plan, options, index ? &*index : nullptr)};
  NeighborMap::State& state = *fit.map.state_;
  fit.neighbor_recall = sample.kept_by(state.place_index(context), context);
  if (!metric.is_precomputed()) state.among_rows = std::move(index);
  return fit;
}

}  // namespace lowdim
