#include "clustering/hierarchy.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <tuple>
#include <utility>

#include "base/row_ids.hpp"

namespace lowdim::clustering {
namespace {

/// The graph among groups, while they are joined.
class Agglomeration {
 public:
  Agglomeration(const Labels& groups, const Adjacency& graph, const Vector& volumes,
                const Context& context)
      : sizes(group_sizes(groups)), volumes_(group_sums(volumes, groups)), links_(groups.count) {
    const Adjacency between = contracted(graph, groups, context);
    for (RowId a = 0; a < groups.count; ++a) {
      for_each_edge(between, a, [&](RowId b, double weight) { links_[a][b] = weight; });
    }
  }

  /// Joins linked pairs for as long as any `may_join`, the closest first.
  template <class Rule>
  void run(const Rule& may_join, const Context& context) {
    std::priority_queue<std::tuple<double, RowId, RowId>> pairs;
    const auto closeness = [&](RowId a, RowId b) {
      return links_[a].at(b) / volumes_[a] / volumes_[b];
    };
    for (RowId a = 0; a < sizes.size(); ++a) {
      for (const auto& [b, weight] : links_[a]) {
        if (a < b && may_join(a, b)) pairs.emplace(closeness(a, b), a, b);
      }
    }
    for (Index step = 0; !pairs.empty(); ++step) {
      poll_now_and_then(step, context);
      auto [listed, a, b] = pairs.top();
      pairs.pop();
      if (sizes[a] == 0 || sizes[b] == 0 || !may_join(a, b)) continue;
      // A join lowers the closeness to all but the groups that both touch, which are listed anew.
      if (closeness(a, b) < listed) {
        pairs.emplace(closeness(a, b), a, b);
        continue;
      }
      if (sizes[a] < sizes[b]) std::swap(a, b);
      for (const RowId other : join(a, b)) pairs.emplace(closeness(a, other), a, other);
    }
  }

  /// `a` takes in `b`. Returns the other groups that `b` touched.
  RowIds join(RowId a, RowId b) {
    joins.emplace_back(a, b);
    sizes[a] += std::exchange(sizes[b], 0);
    volumes_[a] += volumes_[b];
    RowIds others;
    for (const auto& [other, weight] : std::exchange(links_[b], {})) {
      links_[other].erase(b);
      if (other == a) continue;
      links_[other][a] = links_[a][other] += weight;
      others.push_back(other);
    }
    return others;
  }

  Index count() const { return sizes.size() - static_cast<Index>(joins.size()); }

  Vector sizes;  ///< In nodes; 0 for a group that was taken in.
  std::vector<std::pair<RowId, RowId>> joins;

 private:
  Vector volumes_;
  std::vector<std::map<RowId, double>> links_;
};

Labels after_joins(const Labels& groups, const std::vector<std::pair<RowId, RowId>>& joins,
                   Index count) {
  Unions unions(groups.count);
  for (Index at = 0; at < groups.count - count; ++at)
    unions.join(joins[at].first, joins[at].second);
  return nested(groups, unions.labels());
}

}  // namespace

Labels without_small_groups(const Labels& groups, const Adjacency& graph, Index least,
                            const Context& context) {
  if (group_sizes(groups).minCoeff() >= static_cast<double>(least)) return groups;
  Agglomeration state(groups, graph, Vector::Ones(graph.size()), context);
  state.run(
      [&](RowId a, RowId b) {
        return std::min(state.sizes[a], state.sizes[b]) < static_cast<double>(least);
      },
      context);
  return after_joins(groups, state.joins, state.count());
}

Hierarchy::Hierarchy(const std::vector<Labels>& stages, const Adjacency& graph,
                     const Vector& volumes, Index least, const Context& context)
    : leaves_(stages[0]) {
  Agglomeration state(leaves_, graph, volumes, context);
  std::vector<RowIds> parents(stages.size(), RowIds(leaves_.count));
  for (std::size_t stage = 1; stage < stages.size(); ++stage) {
    for (Index node = 0; node < graph.size(); ++node) {
      parents[stage][leaves_.of_row[node]] = stages[stage].of_row[node];
    }
  }
  // What no edge joins goes last, the smallest first.
  const auto join_the_rest = [&](const RowIds& parent) {
    RowIds order = all_rows(leaves_.count);
    std::stable_sort(order.begin(), order.end(),
                     [&](RowId a, RowId b) { return state.sizes[a] < state.sizes[b]; });
    RowIds last(leaves_.count, -1);
    for (const RowId group : order) {
      if (state.sizes[group] == 0) continue;
      if (last[parent[group]] >= 0) state.join(group, last[parent[group]]);
      last[parent[group]] = group;
    }
  };
  for (std::size_t stage = 1; stage < stages.size(); ++stage) {
    state.run(
        [&](RowId a, RowId b) {
          return parents[stage][a] == parents[stage][b] &&
                 std::min(state.sizes[a], state.sizes[b]) < static_cast<double>(least);
        },
        context);
  }
  most_ = state.count();
  for (std::size_t stage = 1; stage < stages.size(); ++stage) {
    state.run([&](RowId a, RowId b) { return parents[stage][a] == parents[stage][b]; }, context);
    join_the_rest(parents[stage]);
  }
  state.run([](RowId, RowId) { return true; }, context);
  fewest_ = state.count();
  join_the_rest(parents[0]);
  joins_ = std::move(state.joins);
}

Labels Hierarchy::cut(Index count) const { return after_joins(leaves_, joins_, count); }

}  // namespace lowdim::clustering
