#include "clustering/walk_graph.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "clustering/plan.hpp"
#include "knn_graph/affinities.hpp"
#include "knn_graph/heat_kernel.hpp"

namespace lowdim::clustering {
namespace {

constexpr double kAcrossGap = 1e-30;

Vector radii_of(const Adjacency& lists, Index n_neighbors) {
  return Vector::NullaryExpr(lists.size(), [&](Index site) {
    return lists.row_values(site)[std::min(n_neighbors, lists.row(site).size()) - 1];
  });
}

/// Each site's weights on its neighbours. They sum to 1, less what it spends on denser places that
/// would not list it in return.
Adjacency affinities_of(const Sites& sites, const NeighborGraph& neighbors, Index n_neighbors,
                        const Context& context) {
  const Adjacency& lists = sites.lists ? *sites.lists : neighbors.edges();
  const Metric metric = neighbors.metric();
  const double power = affinity_power(metric);
  const Vector radii = radii_of(lists, n_neighbors);
  const auto mutual = static_cast<float>(kMutualPower * power / 2);
  Adjacency affinities = lists;
  const auto weigh = [&](Index begin, Index end) {
    for (Index site = begin; site < end; ++site) {
      const IdRange near = lists.row(site);
      const auto distances = lists.row_values(site);
      auto weights = affinities.row_values(site);
      const Index count = sites.is_outlier[site] ? 0 : count_related(distances, metric);
      const RowId island = sites.islands[site];
      const auto is_inside = [&](RowId other) { return sites.islands[other] == island; };
      const Index n_inside =
          island < 0 ? count : std::count_if(near.begin(), near.begin() + count, is_inside);
      const double share = std::min(1.0, static_cast<double>(n_neighbors) /
                                             static_cast<double>(std::max<Index>(1, n_inside)));
      to_probabilities(weights.head(n_inside), power, kPerplexityShare * share);
      for (Index at = 0; at < near.size(); ++at) {
        if (at >= count || sites.is_outlier[near[at]]) {
          weights[at] = 0;
        } else if (at >= n_inside || !is_inside(near[at])) {
          weights[at] = kAcrossGap;
        } else {
          if (neighbors.has_distances() && distances[at] > radii[near[at]])
            weights[at] *= std::pow(static_cast<float>(radii[near[at]] / distances[at]), mutual);
          weights[at] = std::max(weights[at], 1e10 * kAcrossGap);
        }
      }
    }
  };
  context.parallel_for(lists.size(), 256, weigh, "affinities");
  return affinities;
}

/// The parts that edges within no gap connect. One of fewer than `least` rows is what a gap has
/// left over, and joins the part that it lists.
Labels islands_of(const Adjacency& weights, const Vector& masses, Index least) {
  Unions unions(weights.size());
  for (RowId node = 0; node < weights.size(); ++node) {
    for_each_edge(weights, node, [&](RowId next, double weight) {
      if (next < node && weight > 4 * kAcrossGap) unions.join(next, node);
    });
  }
  const Labels parts = unions.labels();
  Vector sizes = group_sums(masses, parts);
  Unions joined(parts.count);
  for (RowId node = 0; node < weights.size(); ++node) {
    for (const RowId next : weights.row(node)) {
      const RowId own = joined.root(parts.of_row[node]);
      if (sizes[own] >= static_cast<double>(least)) break;
      const RowId other = joined.root(parts.of_row[next]);
      if (other == own) continue;
      joined.join(other, own);
      sizes[other] += sizes[own];
    }
  }
  return nested(parts, joined.labels());
}

/// By Levina and Bickel (2004).
double local_dimension(const Adjacency& lists, Metric metric) {
  double sum = 0;
  double count = 1e-9;
  for (const RowId site : Random(0).sample(lists.size(), 1000)) {
    const auto distances = lists.row_values(site);
    for (Index at = 0; at + 1 < distances.size(); ++at, ++count)
      sum += std::log(std::fmin(distances[distances.size() - 1] / distances[at], 1e3));
  }
  return count / (sum + 1e-9) * 2 / affinity_power(metric);
}

}  // namespace

WalkGraph walk_graph(const Sites& sites, const NeighborGraph& neighbors, Index n_neighbors,
                     Index least, const Context& context) {
  WalkGraph graph;
  Adjacency affinities = affinities_of(sites, neighbors, n_neighbors, context);
  RowIds order = breadth_first(affinities, context);
  const auto is_kept = [&](RowId site) { return !sites.is_outlier[site]; };
  const Index size = std::stable_partition(order.begin(), order.end(), is_kept) - order.begin();
  affinities = renumbered(affinities, order, context);
  graph.weights = both_ways(std::exchange(affinities, {}), context);
  graph.weights.offsets.resize(size + 1);  // The outliers come last, and have no edges.

  const RowIds nodes = positions_in(order);
  graph.nodes = sites.of_row;
  for (RowId& site : graph.nodes) site = site < 0 || nodes[site] >= size ? -1 : nodes[site];
  order.resize(size);
  graph.masses = sites.masses(order);
  graph.islands = islands_of(graph.weights, graph.masses, least);
  graph.volumes = row_sums(graph.weights);
  const Vector sizes = group_sizes(graph.islands);
  for (Index node = 0; node < size; ++node) {
    if (sizes[graph.islands.of_row[node]] == 1) graph.volumes[node] = 2 * graph.masses[node];
  }
  graph.radii.setOnes(size);
  if (!neighbors.has_distances()) return graph;

  const Adjacency& lists = sites.lists ? *sites.lists : neighbors.edges();
  graph.dimension = local_dimension(lists, neighbors.metric());
  const Vector logarithms = radii_of(lists, n_neighbors)(order).array().max(1e-300).log() *
                            (affinity_power(neighbors.metric()) / 2);
  context.parallel_for(size, 4096, [&](Index begin, Index end) {
    for (Index node = begin; node < end; ++node) {
      double change = 0;
      for_each_edge(graph.weights, node, [&](RowId next, double weight) {
        change += weight * (logarithms[next] - logarithms[node]);
      });
      graph.radii[node] = std::exp(logarithms[node] + change / graph.volumes[node]);
    }
  });
  return graph;
}

}  // namespace lowdim::clustering
