#include "clustering/leiden.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/row_ids.hpp"
#include "knn_graph/heat_kernel.hpp"

namespace lowdim::clustering {
namespace {

/// Random within runs of nodes that are close in memory.
RowIds visiting_order(Index size, Random& random) {
  constexpr Index kRun = 2048;
  RowIds order = all_rows(size);
  for (Index at = 0; at < size; ++at) std::swap(order[at], order[at - random.below(at % kRun + 1)]);
  return order;
}

/// One level of the algorithm: a graph, whose nodes may be groups of the level below.
class LeidenLevel {
 public:
  LeidenLevel(const Adjacency& graph, const Vector& volumes, double penalty, Random& random)
      : graph_(graph),
        volumes_(volumes),
        penalty_(penalty),
        order_(visiting_order(graph.size(), random)),
        tally_(graph.size()) {}

  /// Moves single nodes for as long as that gains. A move puts the node's neighbours in line again.
  Labels moved(Labels start, const Context& context) {
    RowIds groups = std::move(start.of_row);
    Vector totals = Vector::Zero(graph_.size());
    RowIds sizes(graph_.size());
    for (Index node = 0; node < graph_.size(); ++node) {
      totals[groups[node]] += volumes_[node];
      ++sizes[groups[node]];
    }
    RowIds unused = all_rows(graph_.size());
    unused.erase(unused.begin(), unused.begin() + start.count);
    std::deque<RowId> line(order_.begin(), order_.end());
    std::vector<char> is_in_line(graph_.size(), 1);
    for (Index step = 0; !line.empty(); ++step) {
      poll_now_and_then(step, context);
      const RowId node = line.front();
      line.pop_front();
      is_in_line[node] = 0;
      const RowId own = groups[node];
      totals[own] -= volumes_[node];
      for_each_edge(graph_, node,
                    [&](RowId next, double weight) { tally_.add(groups[next], weight); });
      auto [best, gain] = best_group(node, own, totals);
      if (gain < 0 && sizes[own] > 1) {
        best = unused.back();
        unused.pop_back();
      }
      totals[best] += volumes_[node];
      if (best == own) continue;
      groups[node] = best;
      ++sizes[best];
      if (--sizes[own] == 0) unused.push_back(own);
      for (const RowId next : graph_.row(node)) {
        if (is_in_line[next] || groups[next] == best) continue;
        is_in_line[next] = 1;
        line.push_back(next);
      }
    }
    return numbered(std::move(groups));
  }

  /// Connected parts of the groups: each node that is still alone joins the best in its group.
  Labels refined(const Labels& groups, const Context& context) {
    RowIds parts = all_rows(graph_.size());
    Vector totals = volumes_;
    std::vector<char> is_joined(graph_.size());
    for (const RowId node : order_) {
      poll_now_and_then(node, context);
      if (is_joined[node]) continue;
      for_each_edge(graph_, node, [&](RowId next, double weight) {
        if (groups.of_row[next] == groups.of_row[node]) tally_.add(parts[next], weight);
      });
      totals[node] = 0;
      const RowId best = parts[node] = best_group(node, node, totals).first;
      totals[best] += volumes_[node];
      if (best != node) is_joined[best] = 1;
    }
    return numbered(std::move(parts));
  }

 private:
  /// Of `own` and the tallied groups, the one that gains most from the node. It clears the tally.
  std::pair<RowId, double> best_group(RowId node, RowId own, const Vector& totals) {
    const double cost = penalty_ * volumes_[node];
    // The margin keeps rounding from moving a node back and forth.
    std::pair best(own, tally_[own] - cost * totals[own] + 1e-9 * volumes_[node]);
    for (const RowId group : tally_.labels()) {
      const double gain = tally_[group] - cost * totals[group];
      if (gain > best.second) best = {group, gain};
    }
    tally_.clear();
    return best;
  }

  const Adjacency& graph_;
  const Vector& volumes_;
  double penalty_;
  RowIds order_;
  Tally tally_;
};

/// One iteration: move the nodes, refine their groups, and go on with the refined parts as nodes.
Labels improved(const Adjacency& graph, const Vector& volumes, Labels groups, double penalty,
                Random& random, const Context& context) {
  LeidenLevel level(graph, volumes, penalty, random);
  groups = level.moved(std::move(groups), context);
  const Labels parts = level.refined(groups, context);
  if (parts.count == graph.size()) return groups;
  Labels start{RowIds(parts.count), groups.count};
  for (Index node = 0; node < graph.size(); ++node)
    start.of_row[parts.of_row[node]] = groups.of_row[node];
  return nested(parts, improved(contracted(graph, parts, context), group_sums(volumes, parts),
                                std::move(start), penalty, random, context));
}

/// Further iterations, after which no single node gains by a move.
Labels polished(Labels groups, const Adjacency& graph, const Vector& volumes,
                const LeidenOptions& options, Random& random, const Context& context) {
  for (Index iteration = 0; iteration < options.n_iterations; ++iteration) {
    groups = improved(graph, volumes, std::move(groups), options.penalty, random, context);
  }
  return LeidenLevel(graph, volumes, options.penalty, random).moved(std::move(groups), context);
}

}  // namespace

Labels leiden(const Adjacency& graph, const Vector& volumes, const LeidenOptions& options,
              Random random, const Context& context) {
  // From single nodes, each would move many times. A start from small groups saves most of that.
  const Labels all{RowIds(graph.size()), 1};
  const Labels parts = LeidenLevel(graph, volumes, options.penalty, random).refined(all, context);
  Labels groups = nested(
      parts, improved(contracted(graph, parts, context), group_sums(volumes, parts),
                      {all_rows(parts.count), parts.count}, options.penalty, random, context));
  return polished(std::move(groups), graph, volumes, options, random, context);
}

Labels leiden_consensus(const Adjacency& graph, const Vector& volumes, const LeidenOptions& options,
                        Index n_runs, std::uint64_t seed, const Context& context) {
  const auto runs = [&](const Adjacency& edges, const Vector& sums, Index count,
                        Index n_iterations) {
    std::vector<Labels> found(count);
    context.parallel_for(
        count, 1,
        [&](Index run, Index) {
          found[run] =
              leiden(edges, sums, {options.penalty, n_iterations}, Random(seed, run), context);
        },
        "clusters");
    return found;
  };
  Labels cores{RowIds(graph.size()), 1};
  for (const Labels& groups : runs(graph, volumes, n_runs, 0)) cores = intersected(cores, groups);

  const Adjacency among = contracted(graph, cores, context);
  const Vector sums = group_sums(volumes, cores);
  Labels best;
  double least = HUGE_VAL;
  for (Labels& groups : runs(among, sums, 2 * n_runs, 2)) {
    // Modularity falls by as much as this rises.
    const double loss = row_sums(contracted(among, groups, context)).sum() +
                        options.penalty * group_sums(sums, groups).squaredNorm();
    if (loss >= least) continue;
    least = loss;
    best = std::move(groups);
  }
  Random random(seed);
  return polished(nested(cores, best), graph, volumes, options, random, context);
}

Labels leiden_within(const Labels& groups, const Adjacency& graph, const Vector& volumes,
                     double resolution, Index n_iterations, std::uint64_t seed,
                     const Context& context) {
  const Subgraphs subgraphs(graph, groups);
  RowIds parts(graph.size());
  const auto divide = [&](Index group, Index) {
    const RowIds& nodes = subgraphs.members[group];
    const Vector own = volumes(nodes);
    const Labels found = leiden(subgraphs.of(group), own, {resolution / own.sum(), n_iterations},
                                Random(seed, 1 + group), context);
    for (Index at = 0; at < count_of(nodes); ++at) parts[nodes[at]] = nodes[found.of_row[at]];
  };
  context.parallel_for(groups.count, 1, divide, "levels");
  return numbered(std::move(parts));
}

}  // namespace lowdim::clustering
