#include "clustering/choice.hpp"

#include <algorithm>
#include <cmath>

#include "base/row_ids.hpp"
#include "clustering/neck.hpp"
#include "clustering/plan.hpp"

namespace lowdim::clustering {
namespace {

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
/// A weight is only known to about 1, a row's share, so that much is added.
std::vector<Branch> measured(const Tree& tree, double total, double dimension) {
  std::vector<Branch> branches(tree.volumes.size());
  for (std::size_t at = 0; at < branches.size(); ++at)
    branches[at].death = std::log(1 / tree.volumes[at]);
  auto at = static_cast<RowId>(tree.leaves.count);
  for (const Tree::Join& join : tree.joins) {
    Branch& a = branches[join.a];
    Branch& b = branches[join.b];
    Branch& both = branches[at];
    both.width = std::max({a.width, b.width, join.weight});
    both.has_gap =
        a.has_gap || b.has_gap || is_gap(join.weight, std::min(a.width, b.width), dimension);
    both.birth = a.death = b.death =
        std::log((join.weight + 1) * total / tree.volumes[join.a] / tree.volumes[join.b]);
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
    both.is_divided = both.has_gap || parts > whole;
    both.worth = both.is_divided ? parts : whole;
  }
}

/// For each leaf, the position of the one of `tops` above it, or -1.
Labels leaves_below(const RowIds& tops, const Tree& tree, const std::vector<Branch>& branches) {
  RowIds owners(branches.size(), -1);
  for (RowId at = 0; at < count_of(tops); ++at) owners[tops[at]] = at;
  for (RowId at = count_of(owners) - 1; at >= 0; --at) {
    if (owners[at] < 0 && branches[at].parent >= 0) owners[at] = owners[branches[at].parent];
  }
  owners.resize(tree.leaves.count);
  return {std::move(owners), count_of(tops)};
}

/// Whether a part is to be divided, given whether its own branches last longer than it does.
bool divides(Part part, bool is_bulk, bool has_lasting_branches, const Context& context) {
  const Neck neck = find_neck(part, is_bulk, context);
  if (!is_bulk)
    return neck.gap_depth > kFurtherDepth || (has_lasting_branches && neck.depth > kFurtherDepth);
  if (neck.depth <= 1 || part.dimension >= kPlaneDimension) return neck.depth > 1;
  // A few long edges between the layers of a rolled sheet look like a neck, until the short edges
  // count for more.
  Eigen::Map<Eigen::ArrayXd> weights(part.weights.values.data(), count_of(part.weights.targets));
  weights = (weights.cube() * (weights.sum() / weights.cube().sum())).eval();
  part.among_leaves = contracted(part.weights, part.leaves, context);
  return find_neck(part, is_bulk, context).depth > 1;
}

}  // namespace

RowIds joins_within_clusters(const Tree& tree, const Leaves& leaves, const WalkGraph& graph,
                             const Context& context) {
  const double total = graph.volumes.sum();
  std::vector<Branch> branches = measured(tree, total, graph.dimension);
  choose_lasting(tree, total, branches);
  const auto first = static_cast<RowId>(tree.leaves.count);
  std::vector<char> is_undone(tree.joins.size());
  RowIds open;
  for (RowId at = 0; at < static_cast<RowId>(branches.size()); ++at) {
    if (branches[at].parent < 0) open.push_back(at);
  }
  const auto undo = [&](RowId at) {
    is_undone[at - first] = 1;
    open.insert(open.end(), {tree.joins[at - first].a, tree.joins[at - first].b});
  };
  const auto is_bulk = [&](RowId at) { return tree.volumes[at] > kBulkShare * total; };
  // From the top down, in rounds. The branches of one round are searched for necks side by side.
  while (!open.empty()) {
    RowIds doubtful;
    while (!open.empty()) {
      const RowId at = open.back();
      open.pop_back();
      if (at < first + tree.n_small) continue;
      // In many dimensions a row's neighbours lie all over its cluster, and blur a true neck.
      const bool is_trusted = !is_bulk(at) && graph.dimension >= kManyDimensions;
      if (branches[at].has_gap || (is_trusted && branches[at].is_divided)) {
        undo(at);
      } else {
        doubtful.push_back(at);
      }
    }
    const Labels owners = leaves_below(doubtful, tree, branches);
    const Labels of_node = nested(tree.leaves, owners);
    const Subgraphs coarse(leaves.weights, owners);
    const Subgraphs fine(graph.weights, of_node);
    context.parallel_for(owners.count, 1, [&](Index group, Index) {
      const RowIds& nodes = fine.members[group];
      Part part{fine.of(group),
                coarse.of(group),
                {picked(coarse.positions, picked(tree.leaves.of_row, nodes)),
                 count_of(coarse.members[group])},
                graph.radii(nodes),
                graph.dimension};
      Branch& branch = branches[doubtful[group]];
      branch.is_divided =
          divides(std::move(part), is_bulk(doubtful[group]), branch.is_divided, context);
    });
    for (const RowId at : doubtful) {
      if (branches[at].is_divided) undo(at);
    }
  }
  RowIds within;
  for (RowId at = 0; at < static_cast<RowId>(is_undone.size()); ++at) {
    if (!is_undone[at]) within.push_back(at);
  }
  return within;
}

}  // namespace lowdim::clustering
