// From a neighbour graph to its clusters.

#include "clustering/groups.hpp"

#include <algorithm>
#include <cmath>

#include "base/row_ids.hpp"
#include "clustering/choice.hpp"
#include "clustering/leiden.hpp"
#include "clustering/plan.hpp"
#include "knn_graph/heat_kernel.hpp"

namespace lowdim::clustering {
namespace {

/// The leaves that lose far less of their weight than the piece around them does, each by itself,
/// and all others together. Modularity cannot see so small a group beside large ones.
Labels secluded(const Leaves& leaves, const Labels& pieces, double dimension, Index least,
                const Context& context) {
  const Vector leaving = row_sums(leaves.weights);
  const Vector rates = row_sums(contracted(leaves.weights, pieces, context))
                           .cwiseQuotient(group_sums(leaves.volumes, pieces));
  Labels apart{RowIds(leaving.size()), leaving.size() + 1};
  for (RowId leaf = 0; leaf < leaving.size(); ++leaf) {
    if (leaves.masses[leaf] >= static_cast<double>(least) &&
        is_gap(leaving[leaf], rates[pieces.of_row[leaf]] * leaves.volumes[leaf], dimension))
      apart.of_row[leaf] = leaf + 1;
  }
  return apart;
}

/// Whether the clusters are one core and its tails, apart from whole islands. The rows on a
/// cluster's border are no denser than its others, but a tail is densest where it begins.
bool is_cloud_with_tails(const Labels& clusters, const WalkGraph& graph) {
  constexpr double kLeastRise = 0.1;  // Of the logarithm of the radius, from the border inwards.
  constexpr Index kLeastTails = 5;    // Fewer clusters than this could all look so by chance.
  const auto mean_radii = [&](const Vector& weights) -> Eigen::ArrayXd {
    return group_sums(weights.array() * graph.radii.array().log(), clusters).array() /
           group_sums(weights, clusters).array().max(1e-300);
  };
  if (clusters.count == graph.islands.count) return false;
  const Vector volumes = group_sums(graph.volumes, clusters);
  Index bulk = 0;
  if (volumes.maxCoeff(&bulk) <= kBulkShare * volumes.sum()) {
    // In many dimensions, the tails can hold most of the rows.
    if (graph.dimension < kManyDimensions || clusters.count < kLeastTails) return false;
    mean_radii(graph.volumes).minCoeff(&bulk);
  }
  Vector leaving = Vector::Zero(graph.volumes.size());
  for (Index node = 0; node < leaving.size(); ++node) {
    if (clusters.of_row[node] == bulk) continue;
    for_each_edge(graph.weights, node, [&](RowId next, double weight) {
      if (clusters.of_row[next] != clusters.of_row[node] &&
          graph.islands.of_row[next] == graph.islands.of_row[node])
        leaving[node] += weight;
    });
  }
  const Eigen::ArrayXd rises = mean_radii(graph.volumes) - mean_radii(leaving);
  return (rises > kLeastRise || group_sums(leaving, clusters).array() == 0).all();
}

/// Fills in the rest of `groups`, from its `least` on.
void cluster(const Sites& sites, const NeighborGraph& neighbors, const ClusteringOptions& options,
             Groups& groups, const Context& context) {
  // 1. Each site's weight on its neighbours. Few rows can spare only few for a border.
  const auto n_sites = static_cast<double>(sites.masses.size());
  const Index listed = sites.lists ? sites.lists->row(0).size() : neighbors.n_neighbors();
  const Index suited = std::max<Index>(6, std::lround(kListFactor * std::sqrt(n_sites)));
  groups.n_neighbors =
      options.n_neighbors.value_or(suited < 30 ? suited : std::max<Index>(30, listed));
  const WalkGraph& graph = groups.graph =
      walk_graph(sites, neighbors, groups.n_neighbors, groups.least, context);
  const Index size = graph.volumes.size();
  if (size == 0) return;

  // 2. Pieces of high modularity, and the same within each piece.
  const bool is_small = size <= kFewNodes;
  const LeidenOptions modularity{1 / graph.volumes.sum(), is_small ? 1 : 0};
  const Labels pieces =
      intersected(graph.islands, leiden_consensus(graph.weights, graph.volumes, modularity,
                                                  is_small ? 8 : 2, options.seed, context));
  groups.n_pieces = pieces.count;
  Labels leaves = pieces;
  for (double resolution = 1;; resolution *= 2) {
    leaves = leiden_within(leaves, graph.weights, graph.volumes, resolution,
                           modularity.n_iterations, options.seed, context);
    const Index n_filled = (group_sums(graph.masses, leaves).array() > 0).count();
    if (n_filled >= options.n_clusters.value_or(1) || leaves.count == size) break;
  }

  // 3. The order in which they join, and the branches that are clusters.
  const Leaves& finest = groups.leaves = {std::move(leaves), graph, context};
  const Labels islands = finest.within(graph.islands);
  const Labels parents = finest.within(pieces);
  const Labels apart = secluded(finest, parents, graph.dimension, groups.least, context);
  groups.tree = grow_tree(finest, {intersected(parents, apart), intersected(islands, apart)},
                          islands, groups.least, context);
  groups.within = joins_within_clusters(groups.tree, finest, graph, context);
  groups.found = groups.tree.after(groups.within, count_of(groups.within));
  if (!is_cloud_with_tails(groups.found, graph)) return;
  groups.tree = grow_tree(finest, {parents, islands}, islands, groups.least, context);
  groups.within = all_rows(static_cast<Index>(groups.tree.joins.size()));
  groups.found = graph.islands;
}

}  // namespace

Groups find_groups(const Rows& rows, const NeighborGraph& neighbors,
                   const ClusteringOptions& options, const Context& context) {
  Groups groups;
  const Index least = groups.least =
      options.min_cluster_size.value_or(usual_least_size(neighbors.n_rows()));
  const Gaps& gaps = groups.gaps = neighbors.gaps(rows, least, context);
  // A graph from elsewhere is believed, whatever the rows are.
  if (neighbors.is_searched() && rows.rows() > 0) {
    if (const auto spread = spread_over_steps(rows, neighbors, gaps, least, context)) {
      cluster(*spread, neighbors, options, groups, context);
      return groups;
    }
    const auto repeats = merge_repeats(rows, neighbors, gaps, least, context);
    if (repeats && options.n_clusters.value_or(1) <= repeats->sites.masses.size() / 2) {
      cluster(repeats->sites, neighbors, options, groups, context);
      const Vector sizes = group_sums(groups.graph.masses, groups.found);
      if (sizes.size() > 0 && (repeats->are_copies || sizes.maxCoeff() <= kBulkShare * sizes.sum()))
        return groups;
    }
  }
  cluster({neighbors.nodes(), neighbors.masses(), {}, gaps.islands, gaps.is_outlier}, neighbors,
          options, groups, context);
  return groups;
}

bool has_groups(const Rows& rows, const NeighborGraph& neighbors, std::uint64_t seed,
                const Context& context) {
  ClusteringOptions options;
  options.seed = seed;
  const auto are_several = [&](const Rows& points, const NeighborGraph& graph) {
    return find_groups(points, graph, options, context).found.count > 1;
  };
  const Metric metric = neighbors.metric();
  const bool can_sample =
      neighbors.is_searched() && !metric.is_precomputed() && 2 * neighbors.n_nodes() > rows.rows();
  const auto in_sample = [&](Index size) {
    const RowIds ids = Random(seed).sample(rows.rows(), size);
    const Rows sample = rows.subset(ids);
    return are_several(sample, NeighborGraph(sample, {{}, metric}, context));
  };
  for (const Index size : {1500, 5000}) {
    if (can_sample && rows.rows() > 4 * size && in_sample(size)) return true;
  }
  if (!can_sample || rows.rows() <= 100'000) return are_several(rows, neighbors);
  // All the rows would take as long as their map. Groups too small for this sample are islands.
  const RowIds islands = neighbors.gaps(rows, usual_least_size(rows.rows()), context).islands;
  return *std::max_element(islands.begin(), islands.end()) >= 0 || in_sample(25'000) ||
         connected_components(neighbors.edges(), context).count > 1;
}

}  // namespace lowdim::clustering
