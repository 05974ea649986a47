// The steps of a NeighborClustering fit.

#include <algorithm>
#include <cmath>
#include <set>

#include "base/require.hpp"
#include "base/row_ids.hpp"
#include "clustering/groups.hpp"
#include "clustering/plan.hpp"
#include "clustering/state.hpp"

namespace lowdim {
namespace clustering {
namespace {

/// The numbers of clusters of the levels, rising: those that are `wanted`, and others between them.
std::vector<Index> level_counts(const std::set<Index>& wanted) {
  std::vector<Index> counts{*wanted.begin()};
  for (const Index next : wanted) {
    const auto last = static_cast<double>(counts.back());
    const double span = std::log(static_cast<double>(next) / last);
    const double n_steps = std::ceil(span / std::log(kLevelRatio));
    for (Index step = 1; step <= static_cast<Index>(n_steps); ++step) {
      const Index count = std::lround(last * std::exp(span * static_cast<double>(step) / n_steps));
      if (count > counts.back()) counts.push_back(count);
    }
  }
  return counts;
}

/// Labels for all the rows: from 0 for the group of the most rows, and -1 for those without a node.
RowIds row_labels(const Labels& groups, const RowIds& nodes) {
  RowIds labels = nodes;
  std::vector<std::pair<Index, Index>> ranks(groups.count);  // Minus the size, and the first row.
  for (Index row = count_of(nodes) - 1; row >= 0; --row) {
    if (nodes[row] < 0) continue;
    labels[row] = groups.of_row[nodes[row]];
    ranks[labels[row]] = {ranks[labels[row]].first - 1, row};
  }
  RowIds order = all_rows(groups.count);
  std::sort(order.begin(), order.end(), [&](RowId a, RowId b) { return ranks[a] < ranks[b]; });
  const RowIds numbers = positions_in(order);
  for (RowId& label : labels) label = label < 0 ? -1 : numbers[label];
  return labels;
}

/// For each node, the chance that two random steps stay in its group.
Vector staying_chances(const WalkGraph& graph, const Labels& groups, const Context& context) {
  Vector chances = Vector::Ones(graph.volumes.size());
  for (int step = 0; step < 2; ++step) {
    const Vector before = chances;
    context.parallel_for(chances.size(), 4096, [&](Index begin, Index end) {
      for (Index node = begin; node < end; ++node) {
        double leaving = 0;
        for_each_edge(graph.weights, node, [&](RowId next, double weight) {
          leaving +=
              groups.of_row[next] == groups.of_row[node] ? weight * (1 - before[next]) : weight;
        });
        chances[node] = std::max(0.0, 1 - leaving / graph.volumes[node]);
      }
    });
  }
  return chances;
}

}  // namespace
}  // namespace clustering

ClusteringFit fit_clustering(const Rows& rows, const ClusteringOptions& options,
                             const Context& context) {
  using namespace clustering;
  require(options.n_clusters.value_or(1) >= 1, "n_clusters must be at least 1.");
  require(options.min_cluster_size.value_or(2) >= 2, "min_cluster_size must be at least 2.");
  require(options.n_neighbors.value_or(2) >= 2, "n_neighbors must be at least 2.");

  const NeighborGraph neighbors = NeighborGraph::for_fit(
      rows, options.neighbors,
      {options.n_neighbors, options.metric, Exactness::automatic, options.seed}, context);
  const Groups groups = find_groups(rows, neighbors, options, context);
  const WalkGraph& graph = groups.graph;
  const Tree& tree = groups.tree;
  const Labels& found = groups.found;
  require(found.count > 0, "No connected group has min_cluster_size=", groups.least,
          " rows; lower it.");
  const Index count = options.n_clusters.value_or(found.count);
  require(count <= tree.leaves.count - tree.n_empty, "n_clusters=", count, " is more than the ",
          tree.leaves.count - tree.n_empty,
          " distinct rows that are no outliers; lower n_clusters.");

  // The finer levels divide the clusters, and the coarser ones join them.
  const Tree above = tree_above({groups.leaves.within(found), groups.leaves, context}, context);
  const auto level_of = [&](Index n_groups) {
    return n_groups >= found.count ? tree.after(groups.within, tree.leaves.count - n_groups)
                                   : above.after(all_rows(found.count), found.count - n_groups);
  };
  const Labels chosen = level_of(count);

  ClusteringParts parts{
      options.metric,
      std::min({groups.n_neighbors, neighbors.n_neighbors(), neighbors.n_nodes()}),
      options.seed,
      row_labels(chosen, graph.nodes),
      neighbors.distinct(),
      {},
      neighbors.masses()};
  if (neighbors.is_searched()) {
    parts.reaches = groups.gaps.radii.unaryExpr(
        [&](double radius) { return as_distance(kRemoteRatio * radius, neighbors.metric()); });
  }
  const Vector chances = staying_chances(graph, chosen, context);
  Vector probabilities = Vector::Zero(neighbors.n_rows());
  Vector sums = Vector::Zero(count);
  Vector sizes = Vector::Zero(count);
  for (Index row = 0; row < neighbors.n_rows(); ++row) {
    if (graph.nodes[row] < 0) continue;
    sums[parts.labels[row]] += probabilities[row] = chances[graph.nodes[row]];
    ++sizes[parts.labels[row]];
  }
  const Index most = tree.leaves.count - tree.n_small;
  const std::vector<Index> counts = level_counts(
      {std::min<Index>(2, most), count, found.count, std::min(groups.n_pieces, most), most});
  RowMajor<RowId> levels(counts.size(), neighbors.n_rows());
  context.parallel_for(levels.rows(), 1, [&](Index level, Index) {
    const RowIds labels = row_labels(level_of(counts[level]), graph.nodes);
    std::copy(labels.begin(), labels.end(), &levels(level, 0));
  });

  PlanSummary plan = neighbors.summary();
  plan.emplace_back("pieces", groups.n_pieces);
  plan.emplace_back("clusters_found", found.count);
  plan.emplace_back("outliers", Index{std::count(graph.nodes.begin(), graph.nodes.end(), -1)});
  ClusteringFit fit{{rows, std::move(parts)},
                    std::move(levels),
                    std::move(probabilities),
                    sums.cwiseQuotient(sizes),
                    std::move(plan)};
  if (neighbors.index() && rows.rows() > 0 && !options.metric.is_precomputed())
    fit.clusters.state_->index->adopt(*neighbors.index());
  return fit;
}

}  // namespace lowdim
