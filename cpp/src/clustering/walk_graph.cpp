#include "clustering/walk_graph.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "base/row_ids.hpp"
#include "clustering/plan.hpp"
#include "knn_graph/heat_kernel.hpp"

namespace lowdim::clustering {
namespace {

/// Gives remote edges the weight 0. A row far from a cluster has no others, and nor does a small
/// cluster have any to a far one.
void drop_remote_edges(const NeighborGraph& neighbors, const Vector& radii, Adjacency& affinities,
                       const Context& context) {
  const Adjacency& lists = neighbors.edges();
  const Metric metric = neighbors.metric();
  std::vector<char> is_alone(lists.size());
  std::atomic<bool> has_any = false;
  context.parallel_for(lists.size(), 4096, [&](Index begin, Index end) {
    for (Index node = begin; node < end; ++node) {
      // Outliers that list each other are still far apart for the rows that most of them list.
      const double spacing = lists.row_values(node)[std::min<Index>(1, lists.row(node).size() - 1)];
      Index n_denser = 0;
      for (Index edge = lists.offsets[node]; edge < lists.offsets[node + 1]; ++edge) {
        const double radius = radii[lists.targets[edge]];
        if (!is_remote(lists.values[edge], radius, metric)) continue;
        affinities.values[edge] = 0;
        has_any = true;
        n_denser += is_remote(spacing, radius, metric) ? 1 : 0;
      }
      is_alone[node] = static_cast<char>(2 * n_denser > lists.row(node).size());
    }
  });
  if (!has_any) return;
  for (Index node = 0; node < lists.size(); ++node) {
    poll_now_and_then(node, context);
    for (Index edge = lists.offsets[node]; edge < lists.offsets[node + 1]; ++edge) {
      if (is_alone[node] || is_alone[lists.targets[edge]]) affinities.values[edge] = 0;
    }
  }
}

/// Each value as the mean of its neighbours'.
Vector smoothed(const Vector& values, const Adjacency& graph, const Context& context) {
  Vector means = values;
  context.parallel_for(graph.size(), 4096, [&](Index begin, Index end) {
    for (Index node = begin; node < end; ++node) {
      double sum = 0;
      for_each_edge(graph, node, [&](RowId next, double weight) { sum += weight * values[next]; });
      if (graph.row(node).size() > 0) means[node] = sum / graph.row_values(node).sum();
    }
  });
  return means;
}

/// A list of k rows within the radius r stands for the density k / r^dimension.
void estimate_density(WalkGraph& graph, const Adjacency& lists, const RowIds& order,
                      const Context& context) {
  const Index size = count_of(order);
  Vector log_radii(size);
  graph.inverse_dimensions.resize(size);
  context.parallel_for(size, 4096, [&](Index begin, Index end) {
    for (Index node = begin; node < end; ++node) {
      const auto lengths = lists.row_values(order[node]);
      const double radius = std::max(graph.radii[order[node]], 1e-300);
      // One logarithm for many lengths. A near copy counts as if it were a little further off.
      double sum = 0;
      for (Index at = 0; at < lengths.size(); at += 64) {
        const auto some = lengths.segment(at, std::min<Index>(64, lengths.size() - at));
        sum -= std::log((some.array() / radius).max(1e-3).prod());
      }
      const auto count = static_cast<double>(lengths.size());
      graph.density[node] = std::log(count);
      log_radii[node] = std::log(radius);
      graph.inverse_dimensions[node] = sum / std::max(count - 1, 1.0);
    }
  });
  graph.density -= log_radii / std::max(graph.inverse_dimensions.mean(), 1e-3);
  for (int step = 0; step < 2; ++step)
    graph.density = smoothed(graph.density, graph.weights, context);
}

}  // namespace

WalkGraph walk_graph(const NeighborGraph& neighbors, Index least, const Context& context) {
  const Adjacency& lists = neighbors.edges();
  WalkGraph graph;
  graph.radii = Vector::NullaryExpr(
      lists.size(), [&](Index node) { return lists.values[lists.offsets[node + 1] - 1]; });
  Adjacency affinities = neighbors.affinities(kPerplexityShare, context);
  if (neighbors.has_distances()) drop_remote_edges(neighbors, graph.radii, affinities, context);
  RowIds order = breadth_first(affinities, context);
  affinities = renumbered(affinities, order, context);
  graph.weights = both_ways(std::exchange(affinities, {}), context);

  Labels kept = connected_components(graph.weights, context);
  const Vector sizes = group_sizes(kept);
  RowIds nodes(lists.size(), -1);
  RowId count = 0;
  for (Index at = 0; at < lists.size(); ++at) {
    const bool is_kept = sizes[kept.of_row[at]] >= static_cast<double>(least);
    kept.of_row[at] = nodes[order[at]] = is_kept ? count : -1;
    if (is_kept) order[count++] = order[at];
  }
  order.resize(count);
  kept.count = count;
  if (count < lists.size()) graph.weights = contracted(graph.weights, kept, context);

  graph.nodes = picked(nodes, neighbors.nodes());
  graph.volumes = row_sums(graph.weights);
  for (Index node = 0; node < count; ++node) {
    graph.n_edges += graph.volumes[node] * graph.volumes[node] /
                     graph.weights.row_values(node).squaredNorm() / count;
  }
  graph.density.setZero(count);
  if (neighbors.has_distances() && count > 0) estimate_density(graph, lists, order, context);
  return graph;
}

}  // namespace lowdim::clustering
