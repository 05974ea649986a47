#include "lle/adjusted_lists.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "graph/components.hpp"
#include "space/kmeans.hpp"

namespace lowdim::lle {
namespace {

double diameter_of(const Rows& points, const Context& context) {
  const Matrix mean = centroids_of(points, {RowIds(points.rows(), 0), 1}, context);
  RowVector values(points.cols());
  double radius = 0;
  for (Index row = 0; row < points.rows(); ++row) {
    poll_now_and_then(row, context);
    points.read(row, values.data());
    radius = std::max(radius, (values - mean).stableNorm());
  }
  return 2 * radius;
}

/// Gives each unlabelled row the commonest class in its list, if there is any; the nearer wins a
/// tie.
RowIds spread_once(const RowIds& labels, const Adjacency& lists, Index count) {
  RowIds spread = labels;
  for (Index row = 0; row < lists.size(); ++row) {
    if (labels[row] >= 0) continue;
    const RowIds near = picked(labels, {lists.row(row).first, lists.row(row).first + count});
    Index most = 0;
    for (const RowId label : near) {
      const Index votes = label < 0 ? 0 : std::count(near.begin(), near.end(), label);
      if (votes > most) spread[row] = label;
      most = std::max(most, votes);
    }
  }
  return spread;
}

/// Adds edges from the `asking` points to their nearest `members`, which may be the same list.
void add_nearest(const StableIndex& index, const RowIds& members, const RowIds& asking, Index count,
                 std::vector<Edge>& edges, const Context& context) {
  const bool are_same = &members == &asking;
  if (asking.empty() || count_of(members) < (are_same ? 2 : 1)) return;
  const StableIndex among = index.among(members);
  const Adjacency found = among.nearest(
      are_same ? among.everyone() : Queries{index.points().select(asking), {}}, count, context);
  for (Index at = 0; at < found.size(); ++at) {
    for (Index edge = found.offsets[at]; edge < found.offsets[at + 1]; ++edge) {
      edges.push_back({asking[at], members[found.targets[edge]], found.values[edge]});
    }
  }
}

/// From each labelled point to the nearest of its own class, and to the nearest without a label.
std::vector<Edge> edges_within_classes(const StableIndex& index, const RowIds& labels, Index count,
                                       const Context& context) {
  std::vector<Edge> edges;
  const Index n_classes = *std::max_element(labels.begin(), labels.end()) + 1;
  for (const RowIds& members : Labels{labels, n_classes}.members()) {
    add_nearest(index, members, members, count, edges, context);
  }
  RowIds known;
  RowIds unknown;
  for (RowId row = 0; row < count_of(labels); ++row)
    (labels[row] < 0 ? unknown : known).push_back(row);
  add_nearest(index, unknown, known, count, edges, context);
  return edges;
}

}  // namespace

Adjacency adjusted_lists(const StableIndex& index, RowIds labels, Index count,
                         const Adjustment& adjustment, const Context& context) {
  const Index width = adjustment.homogenize ? 4 * count : count;
  Adjacency candidates = index.nearest(index.everyone(), width, context);
  Vector roots = Vector::Ones(candidates.size());
  for (Index row = 0; adjustment.homogenize && row < candidates.size(); ++row) {
    roots[row] = std::sqrt(candidates.row_values(row).head(count).mean());
  }
  double penalty = 0;
  if (adjustment.label_weight > 0) {
    penalty = adjustment.label_weight * diameter_of(index.points(), context);
    // Otherwise the unlabelled rows would hold all the classes together.
    labels = spread_once(spread_once(labels, candidates, count), candidates, count);
    candidates = with_edges(candidates, edges_within_classes(index, labels, width, context));
  }

  Adjacency lists;
  std::vector<std::tuple<double, RowId, double>> order;
  for (Index row = 0; row < candidates.size(); ++row) {
    poll_now_and_then(row, context);
    order.clear();
    for (Index edge = candidates.offsets[row]; edge < candidates.offsets[row + 1]; ++edge) {
      const RowId other = candidates.targets[edge];
      const auto earlier = candidates.targets.begin();
      if (std::find(earlier + candidates.offsets[row], earlier + edge, other) != earlier + edge)
        continue;
      const bool differ =
          penalty > 0 && labels[row] != labels[other] && labels[row] >= 0 && labels[other] >= 0;
      const double distance = candidates.values[edge];
      order.emplace_back((distance + (differ ? penalty : 0)) / roots[other], other, distance);
    }
    std::sort(order.begin(), order.end());
    order.resize(count);
    std::stable_sort(order.begin(), order.end(),
                     [](const auto& a, const auto& b) { return std::get<2>(a) < std::get<2>(b); });
    for (const auto& [key, other, distance] : order) lists.add(other, distance);
    lists.end_row();
  }
  return lists;
}

}  // namespace lowdim::lle
