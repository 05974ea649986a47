#include "clustering/hierarchy.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>
#include <utility>

#include "base/row_ids.hpp"

namespace lowdim::clustering {
namespace {

/// The weight of one row.
constexpr double kAddedAbove = 2;

/// The graph among groups, while they are joined. A group goes by the number of one of its leaves.
class Agglomeration {
 public:
  Agglomeration(const Leaves& leaves, double added)
      : tree{leaves.of_node, {}, {leaves.volumes.begin(), leaves.volumes.end()}},
        masses(leaves.masses),
        added_(added),
        branches_(all_rows(masses.size())),
        unions_(masses.size()),
        tally_(masses.size()),
        links_(masses.size()) {
    for (RowId a = 0; a < masses.size(); ++a) {
      for_each_edge(leaves.weights, a,
                    [&](RowId b, double weight) { links_[a].emplace_back(b, weight); });
    }
  }

  /// Joins linked pairs for as long as any `may_join`, the closest first.
  template <class Rule>
  void run(const Rule& may_join, const Context& context) {
    // Each group's closest: the closeness, the two groups, their branches then, and their weight.
    std::priority_queue<std::tuple<double, RowId, RowId, RowId, RowId, double>> pairs;
    const auto offer = [&](RowId a) {
      context.poll();
      typename decltype(pairs)::value_type best{-1, a, a, 0, 0, 0};
      for (const auto& [b, weight] : tidied_links(a)) {
        const double closeness = (weight + added_) / volume(a) / volume(b);
        if (closeness > std::get<0>(best) && may_join(a, b))
          best = {closeness, a, b, branches_[a], branches_[b], weight};
      }
      if (std::get<0>(best) >= 0) pairs.push(best);
    };
    for (RowId a = 0; a < masses.size(); ++a) {
      if (branches_[a] >= 0) offer(a);
    }
    while (!pairs.empty()) {
      const auto [closeness, a, b, branch_a, branch_b, weight] = pairs.top();
      pairs.pop();
      if (branches_[a] != branch_a) continue;
      if (branches_[b] == branch_b) join(a, b, weight);
      offer(a);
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
    for (Index at = 1; at < count_of(rest); ++at) join(rest[at], rest[at - 1], 0);
  }

  Index n_joins() const { return static_cast<Index>(tree.joins.size()); }

  Tree tree;
  Vector masses;

 private:
  using Links = std::vector<std::pair<RowId, double>>;

  double volume(RowId group) const { return tree.volumes[branches_[group]]; }

  /// With one link to each other group, of those that there are now.
  const Links& tidied_links(RowId group) {
    Links& links = links_[group];
    for (const auto& [other, weight] : links) tally_.add(unions_.root(other), weight);
    links.clear();
    for (const RowId other : tally_.labels()) {
      if (other != group) links.emplace_back(other, tally_[other]);
    }
    tally_.clear();
    return links;
  }

  /// `a` takes in `b`.
  void join(RowId a, RowId b, double weight) {
    tree.joins.push_back({branches_[a], branches_[b], weight});
    tree.volumes.push_back(volume(a) + volume(b));
    branches_[a] = static_cast<RowId>(tree.volumes.size()) - 1;
    branches_[b] = -1;
    masses[a] += masses[b];
    unions_.join(a, b);
    const Links taken = std::exchange(links_[b], {});
    links_[a].insert(links_[a].end(), taken.begin(), taken.end());
  }

  double added_;
  RowIds branches_;  // Of each group; -1 once it is taken in.
  Unions unions_;
  Tally tally_;
  std::vector<Links> links_;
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

Leaves::Leaves(Labels groups, const WalkGraph& graph, const Context& context)
    : of_node(std::move(groups)),
      weights(contracted(graph.weights, of_node, context)),
      volumes(group_sums(graph.volumes, of_node)),
      masses(group_sums(graph.masses, of_node)) {}

Leaves::Leaves(const Labels& groups, const Leaves& finer, const Context& context)
    : of_node(nested(finer.of_node, groups)),
      weights(contracted(finer.weights, groups, context)),
      volumes(group_sums(finer.volumes, groups)),
      masses(group_sums(finer.masses, groups)) {}

Labels Leaves::within(const Labels& groups) const {
  Labels of_leaf{RowIds(of_node.count), groups.count};
  for (Index node = 0; node < count_of(groups.of_row); ++node)
    of_leaf.of_row[of_node.of_row[node]] = groups.of_row[node];
  return of_leaf;
}

Tree grow_tree(const Leaves& leaves, const std::vector<Labels>& stages, const Labels& islands,
               Index least, const Context& context) {
  Agglomeration state(leaves, 0);
  const auto join_below = [&](double mass) {
    if (state.masses.minCoeff() >= mass) return state.n_joins();
    for (std::size_t at = 0; at < stages.size() + (std::isinf(mass) ? 0 : 1); ++at) {
      const RowIds& parents = (at < stages.size() ? stages[at] : islands).of_row;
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

Tree tree_above(const Leaves& clusters, const Context& context) {
  Agglomeration state(clusters, kAddedAbove);
  state.run([](RowId, RowId) { return true; }, context);
  state.join_the_rest();
  return std::move(state.tree);
}

}  // namespace lowdim::clustering
