#include "clustering/choice.hpp"

#include <algorithm>
#include <cmath>

#include "base/row_ids.hpp"
#include "clustering/neck.hpp"
#include "clustering/plan.hpp"

namespace lowdim::clustering {
namespace {

constexpr double kBulkShare = 0.8;

struct Branch {
  RowId parent = -1;
  double width = 0;         ///< The most weight that a join within it has.
  bool has_gap = false;     ///< Whether such a join is far thinner than both its sides are wide.
  double birth = 0;         ///< The logarithm of the strength of its join.
  double death = 0;         ///< That of its parent's.
  double worth = 0;         ///< Of the best clusters within it.
  bool is_divided = false;  ///< Whether those are more than one.
};

/// The strength of a join is its weight over what it would have if the edges were dealt at random.
std::vector<Branch> measured(const Tree& tree, double total) {
  std::vector<Branch> branches(tree.volumes.size());
  for (std::size_t at = 0; at < branches.size(); ++at)
    branches[at].death = std::log(kAddedWeight / tree.volumes[at]);
  auto at = static_cast<RowId>(tree.leaves.count);
  for (const Tree::Join& join : tree.joins) {
    Branch& a = branches[join.a];
    Branch& b = branches[join.b];
    Branch& both = branches[at];
    both.width = std::max({a.width, b.width, join.weight});
    both.has_gap = a.has_gap || b.has_gap || is_gap(join.weight, std::min(a.width, b.width));
    both.birth = a.death = b.death = std::log((join.weight + kAddedWeight) * total /
                                              tree.volumes[join.a] / tree.volumes[join.b]);
    a.parent = b.parent = at++;
  }
  return branches;
}

/// Finds the branches of which the sum of volume times lifetime is greatest, as HDBSCAN does for
/// densities (Campello, Moulavi and Sander 2013).
void choose_lasting(const Tree& tree, double total, std::vector<Branch>& branches) {
  for (Index at = tree.n_small; at < static_cast<Index>(tree.joins.size()); ++at) {
    Branch& both = branches[tree.leaves.count + at];
    const double share = tree.volumes[tree.leaves.count + at] / total;
    // A branch of nearly all the rows lasts long beside any small group, which says nothing.
    const double whole = share * (1 - share * share) * (both.birth - both.death);
    const double parts = branches[tree.joins[at].a].worth + branches[tree.joins[at].b].worth;
    both.is_divided = both.has_gap || parts > whole || share > 1 - 1e-9;
    both.worth = both.is_divided ? parts : whole;
  }
}

/// The label 1 for the nodes of the branch `top`, and 0 for the others.
Labels nodes_of(RowId top, const Tree& tree, const std::vector<Branch>& branches) {
  RowIds is_below(branches.size());
  is_below[top] = 1;
  for (RowId at = top - 1; at >= 0; --at)
    is_below[at] = branches[at].parent >= 0 ? is_below[branches[at].parent] : 0;
  return {picked(is_below, tree.leaves.of_row), 2};
}

}  // namespace

RowIds joins_within_clusters(const Tree& tree, const WalkGraph& graph, const Context& context) {
  const double total = graph.volumes.sum();
  std::vector<Branch> branches = measured(tree, total);
  choose_lasting(tree, total, branches);
  RowIds within;
  for (auto at = static_cast<RowId>(branches.size()) - 1; at >= tree.leaves.count; --at) {
    Branch& branch = branches[at];
    if (branch.parent >= 0 && !branches[branch.parent].is_divided) branch.is_divided = false;
    // Where most rows lie in one branch, no other shows how long a true cluster lasts.
    if (branch.is_divided && !branch.has_gap && tree.volumes[at] > kBulkShare * total)
      branch.is_divided = has_neck(graph, nodes_of(at, tree, branches), tree.leaves, context);
    if (!branch.is_divided) within.push_back(static_cast<RowId>(at - tree.leaves.count));
  }
  std::reverse(within.begin(), within.end());
  return within;
}

}  // namespace lowdim::clustering
