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

/// The groups that lose far less of their weight than the piece around them does, each by itself,
/// and all other nodes together. Modularity cannot see so small a group beside large ones.
Labels secluded(const Labels& groups, const Labels& pieces, const WalkGraph& graph, Index least,
                const Context& context) {
  const Vector leaving = row_sums(contracted(graph.weights, groups, context));
  const Vector volumes = group_sums(graph.volumes, groups);
  const Vector masses = group_sums(graph.masses, groups);
  const Vector rates = row_sums(contracted(graph.weights, pieces, context))
                           .cwiseQuotient(group_sums(graph.volumes, pieces));
  RowIds ids(graph.volumes.size());
  for (Index node = 0; node < count_of(ids); ++node) {
    const RowId group = groups.of_row[node];
    const double expected = rates[pieces.of_row[node]] * volumes[group];
    if (masses[group] >= static_cast<double>(least) &&
        is_gap(leaving[group], expected, graph.dimension))
      ids[node] = group + 1;
  }
  return {std::move(ids), groups.count + 1};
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
  std::vector<Labels> stages{pieces, graph.islands};
  Labels leaves = pieces;
  for (double resolution = 1;; resolution *= 2) {
    leaves = leiden_within(leaves, graph.weights, graph.volumes, resolution,
                           modularity.n_iterations, options.seed, context);
    const Index n_filled = (group_sums(graph.masses, leaves).array() > 0).count();
    if (n_filled >= options.n_clusters.value_or(1) || leaves.count == size) break;
  }

  // 3. The order in which they join, and the branches that are clusters.
  const Labels apart = secluded(leaves, pieces, graph, groups.least, context);
  for (Labels& stage : stages) stage = intersected(stage, apart);
  groups.tree = grow_tree(leaves, stages, graph, groups.least, context);
  groups.within = joins_within_clusters(groups.tree, graph, context);
  groups.found = groups.tree.after(groups.within, count_of(groups.within));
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
  constexpr Index kSampleRows = 1500;
  ClusteringOptions options;
  options.seed = seed;
  const Metric metric = neighbors.metric();
  if (neighbors.is_searched() && !metric.is_precomputed() && rows.rows() > 4 * kSampleRows &&
      2 * neighbors.n_nodes() > rows.rows()) {
    const RowIds ids = Random(seed).sample(rows.rows(), kSampleRows);
    const Rows sample = rows.subset(ids);
    const NeighborGraph graph(sample, {{}, metric, Exactness::always}, context);
    if (find_groups(sample, graph, options, context).found.count > 1) return true;
  }
  return find_groups(rows, neighbors, options, context).found.count > 1;
}

}  // namespace lowdim::clustering
