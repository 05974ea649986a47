#include "clustering/hierarchy.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>
#include <tuple>
#include <utility>

#include "base/row_ids.hpp"
#include "clustering/plan.hpp"

namespace lowdim::clustering {
namespace {

/// The weight of one row.
constexpr double kAddedAbove = 2;

/// The graph among groups, while they are joined. A group goes by the number of one of its leaves.
class Agglomeration {
 public:
  Agglomeration(const Labels& leaves, const WalkGraph& graph, double added, const Context& context)
      : masses(group_sums(graph.masses, leaves)),
        added_(added),
        branches_(all_rows(leaves.count)),
        links_(leaves.count) {
    const Vector volumes = group_sums(graph.volumes, leaves);
    tree = {leaves, {}, {volumes.begin(), volumes.end()}};
    const Adjacency between = contracted(graph.weights, leaves, context);
    for (RowId a = 0; a < leaves.count; ++a) {
      for_each_edge(between, a, [&](RowId b, double weight) { links_[a][b] = weight; });
    }
  }

  /// Joins linked pairs for as long as any `may_join`, the closest first.
  template <class Rule>
  void run(const Rule& may_join, const Context& context) {
    std::priority_queue<std::tuple<double, RowId, RowId>> pairs;
    const auto closeness = [&](RowId a, RowId b) {
      return (links_[a].at(b) + added_) / volume(a) / volume(b);
    };
    for (RowId a = 0; a < masses.size(); ++a) {
      for (const auto& [b, weight] : links_[a]) {
        if (a < b && may_join(a, b)) pairs.emplace(closeness(a, b), a, b);
      }
    }
    for (Index step = 0; !pairs.empty(); ++step) {
      poll_now_and_then(step, context);
      auto [listed, a, b] = pairs.top();
      pairs.pop();
      if (branches_[a] < 0 || branches_[b] < 0 || !may_join(a, b)) continue;
      // A join lowers the closeness to all but the groups that both touch, which are listed anew.
      if (closeness(a, b) < listed) {
        pairs.emplace(closeness(a, b), a, b);
        continue;
      }
      if (volume(a) < volume(b)) std::swap(a, b);
      for (const RowId other : join(a, b)) {
        if (may_join(a, other)) pairs.emplace(closeness(a, other), a, other);
      }
    }
  }

  /// Joins what no edge links, the smallest first.
  void join_the_rest() {
    RowIds rest;
    for (RowId group = 0; group < masses.size(); ++group) {
      if (branches_[group] >= 0) rest.push_back(group);
    }
    std::stable_sort(rest.begin(), rest.end(),
                     [&](RowId a, RowId b) { return masses[a] < masses[b]; });
    for (Index at = 1; at < count_of(rest); ++at) join(rest[at], rest[at - 1]);
  }

  Index n_joins() const { return static_cast<Index>(tree.joins.size()); }

  Tree tree;
  Vector masses;

 private:
  double volume(RowId group) const { return tree.volumes[branches_[group]]; }

  /// `a` takes in `b`. Returns the other groups that `b` touched.
  RowIds join(RowId a, RowId b) {
    tree.joins.push_back({branches_[a], branches_[b], links_[b][a]});
    tree.volumes.push_back(volume(a) + volume(b));
    branches_[a] = static_cast<RowId>(tree.volumes.size()) - 1;
    branches_[b] = -1;
    masses[a] += masses[b];
    RowIds others;
    for (const auto& [other, weight] : std::exchange(links_[b], {})) {
      links_[other].erase(b);
      if (other == a) continue;
      links_[other][a] = links_[a][other] += weight;
      others.push_back(other);
    }
    return others;
  }

  double added_;
  RowIds branches_;  // Of each group; -1 once it is taken in.
  std::vector<std::map<RowId, double>> links_;
};

}  // namespace

Labels Tree::after(const RowIds& order, Index n_joins) const {
  Unions unions(static_cast<Index>(volumes.size()));
  for (const RowId at : IdRange(order).head(n_joins)) {
    for (const RowId branch : {joins[at].a, joins[at].b})
      unions.join(static_cast<RowId>(leaves.count + at), branch);
  }
  // The leaves come first, so their groups have the first numbers.
  return {picked(unions.labels().of_row, leaves.of_row), leaves.count - n_joins};
}

Tree grow_tree(const Labels& leaves, const std::vector<Labels>& stages, const WalkGraph& graph,
               Index least, const Context& context) {
  Agglomeration state(leaves, graph, 0, context);
  const auto join_below = [&](double mass) {
    for (std::size_t at = 0; at < stages.size() + (std::isinf(mass) ? 0 : 1); ++at) {
      const Labels& stage = at < stages.size() ? stages[at] : graph.islands;
      RowIds parents(leaves.count);
      for (Index node = 0; node < graph.masses.size(); ++node)
        parents[leaves.of_row[node]] = stage.of_row[node];
      const auto may_join = [&](RowId a, RowId b) {
        return parents[a] == parents[b] && std::min(state.masses[a], state.masses[b]) < mass;
      };
      state.run(may_join, context);
    }
    return state.n_joins();
  };
  state.tree.n_empty = join_below(1);
  state.tree.n_small = join_below(static_cast<double>(least));
  join_below(HUGE_VAL);
  return std::move(state.tree);
}

Tree tree_above(const Labels& clusters, const WalkGraph& graph, const Context& context) {
  Agglomeration state(clusters, graph, kAddedAbove, context);
  state.run([](RowId, RowId) { return true; }, context);
  state.join_the_rest();
  return std::move(state.tree);
}

}  // namespace lowdim::clustering
