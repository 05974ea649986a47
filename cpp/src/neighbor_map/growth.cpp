// New rows that become part of a finished map.

#include <algorithm>
#include <cmath>

#include "base/quantile.hpp"
#include "base/require.hpp"
#include "base/row_ids.hpp"
#include "graph/components.hpp"
#include "knn_graph/gaps.hpp"
#include "neighbor_map/layout.hpp"
#include "neighbor_map/outline.hpp"
#include "neighbor_map/probabilities.hpp"
#include "neighbor_map/spacing.hpp"
#include "neighbor_map/state.hpp"
#include "neighbors/copies.hpp"
#include "neighbors/method.hpp"
#include "quality/recall.hpp"

namespace lowdim {
namespace neighbor_map {
namespace {

/// The neighbours that tell whether a row is among its own kind.
constexpr Index kTellingNeighbors = 10;
/// Fewer rows are no group, however close they are.
constexpr Index kLeastGroup = 8;
/// New rows of a known kind have the median remoteness of earlier rows. Those of a new kind have,
/// around any of them, a remoteness above this share of the earlier rows'.
constexpr double kUsualRemoteness = 0.75;

Neighbors rows_of(const Neighbors& lists, const RowIds& ids) {
  return {lists.distances(ids, Eigen::indexing::all), lists.indices(ids, Eigen::indexing::all)};
}

/// The remoteness from their first neighbours that most earlier rows stay below, as a novelty.
double usual_novelty(const NeighborMap::State& map, const Context& context) {
  const NeighborIndex& index = map.by_rows.fitted->get(context);
  const RowIds sample = Random(0).sample(index.points().rows(), 256);
  const Index count = std::min(map.parts.n_neighbors + 1, index.points().rows());
  const Neighbors near = index.search(index.points().subset(sample), count, context);
  return quantile_of(map.novelty(without_own(near, sample), context), kUsualRemoteness);
}

/// The groups of new nodes that keep to themselves and are remote from the earlier ones. In `near`,
/// the new nodes follow the `n_old` earlier ones.
std::vector<RowIds> unseen_groups(const NeighborMap::State& map, const Neighbors& near,
                                  const Vector& novelty, const Context& context) {
  const auto n_old = static_cast<RowId>(map.places.rows());
  const Index n_new = near.indices.rows();
  const Index count = std::min(kTellingNeighbors, near.indices.cols());
  const auto telling = near.indices.leftCols(count).array();
  const Vector old_shares = (telling < n_old).cast<double>().rowwise().mean();
  const double chance = static_cast<double>(n_old) / static_cast<double>(n_old + n_new);
  if ((old_shares.array() < 0.5 * chance).count() < kLeastGroup) return {};

  const double usual = usual_novelty(map, context);
  std::vector<bool> is_stranger(n_new);
  for (Index node = 0; node < n_new; ++node) {
    double share = old_shares[node];
    double remote = novelty[node];
    double size = 1;
    for (const RowId other : telling.row(node)) {
      if (other < n_old) continue;
      share += old_shares[other - n_old];
      remote += novelty[other - n_old];
      size += 1;
    }
    is_stranger[node] = share / size < 0.5 * chance && remote / size > usual;
  }
  Adjacency ties;
  for (Index node = 0; node < n_new; ++node) {
    for (const RowId other : telling.row(node)) {
      if (is_stranger[node] && other >= n_old && is_stranger[other - n_old])
        ties.add(other - n_old, 1);
    }
    ties.end_row();
  }
  std::vector<RowIds> groups = connected_components(ties, context).members();
  const auto is_small = [](const RowIds& group) { return count_of(group) < kLeastGroup; };
  groups.erase(std::remove_if(groups.begin(), groups.end(), is_small), groups.end());
  return groups;
}

/// A map of one group by itself, centred and with a radius of 1. `among_new` lists the new nodes.
Matrix map_of_group(const RowIds& group, const Neighbors& among_new, const Matrix& hint,
                    const NeighborMapParts& parts, const Context& context) {
  Adjacency lists;
  for (const RowId node : group) {
    for (Index at = 0; at < among_new.indices.cols(); ++at) {
      const auto found = std::lower_bound(group.begin(), group.end(), among_new.indices(node, at));
      if (found != group.end() && *found == among_new.indices(node, at))
        lists.add(static_cast<RowId>(found - group.begin()), among_new.distances(node, at));
    }
    lists.end_row();
  }
  NeighborMapOptions options;
  options.n_components = hint.cols();
  const MapPlan plan = plan_map(count_of(group), options);
  Levels levels(as_probabilities(std::move(lists), parts.metric, context), plan,
                Random(parts.seed, 4), context);
  const MatrixF layout =
      layout_of_graph(levels.coarsest(), hint(levels.seeds(), Eigen::indexing::all).cast<float>(),
                      Random(parts.seed, 5), context);
  return unit_sized(std::move(levels).draw(layout, context).map).cast<double>();
}

/// The places of new nodes that have the lists `among_old` and `among_new`, and `near` in all.
Matrix new_places(const NeighborMap::State& map, const Rows& rows, const Neighbors& among_old,
                  const Neighbors& among_new, const Neighbors& near,
                  const std::optional<Labels>& given, const Context& context) {
  const NeighborMapParts& parts = map.parts;
  Matrix places = places_among(among_old, map.places, parts.metric, context);
  const Vector novelty = map.novelty(among_old, context);
  const std::vector<RowIds> groups =
      given ? given->members() : unseen_groups(map, near, novelty, context);
  const Eigen::ArrayX<bool> is_gross = novelty.array() * parts.novelty_unit > kRemoteRatio;
  if (groups.empty() && !is_gross.any()) return places;

  Outline outline(map.places, context);
  const Index n_old = map.places.rows();
  const double radius =
      (map.places.rowwise() - map.places.colwise().mean()).norm() / std::sqrt(n_old);
  RowIds apart;
  for (const RowIds& group : groups) {
    if (group.empty()) continue;
    const Matrix among = places(group, Eigen::indexing::all);
    // As densely as the clusters of the map lie.
    const double share = static_cast<double>(group.size()) / static_cast<double>(n_old);
    Matrix own = Matrix::Zero(1, among.cols());
    if (group.size() > 1) {
      own = 0.6 * radius * std::pow(share, 1 / std::min<double>(among.cols(), 2)) *
            map_of_group(group, among_new, among, parts, context);
    }
    RowVector middle(among.cols());
    for (Index c = 0; c < among.cols(); ++c) middle[c] = quantile_of(among.col(c), 0.5);
    // A gap that is narrower than the island would not show it as one.
    const double gap =
        std::max(own.norm() / std::sqrt(own.rows()), kApartShare / 3 * outline.width());
    const double clearance = own.rowwise().norm().maxCoeff() + gap;
    const Matrix island = own.rowwise() + outline.exit_from(middle, clearance);
    outline.enclose(island, context);
    places(group, Eigen::indexing::all) = island;
    apart.insert(apart.end(), group.begin(), group.end());
  }
  std::sort(apart.begin(), apart.end());
  RowIds others;
  for (RowId node = 0; node < rows.rows(); ++node) {
    if (std::binary_search(apart.begin(), apart.end(), node)) continue;
    if (!is_gross[node]) others.push_back(node);
    if (is_gross[node])
      places.row(node) = outline.exit_from(places.row(node), kApartShare * outline.width());
  }
  if (given || apart.empty() || others.empty()) return places;

  // The rows on the border of a new group may belong to it.
  const Index count = std::min(parts.n_neighbors, count_of(apart));
  const Neighbors in_groups =
      index_of(rows, apart, bounded_search(parts.metric, count, parts.seed), context)
          .search(rows.subset(others), count, context);
  Matrix all(n_old + count_of(apart), places.cols());
  all << map.places, places(apart, Eigen::indexing::all);
  places(others, Eigen::indexing::all) =
      places_among(merged(rows_of(among_old, others), in_groups, n_old, parts.n_neighbors), all,
                   parts.metric, context);
  return places;
}

}  // namespace
}  // namespace neighbor_map

NeighborMapGrowth NeighborMap::grown(const Rows& added, const Context& context,
                                     const std::optional<RowIds>& groups) const {
  using namespace neighbor_map;
  const State& map = *state_;
  NeighborMapParts parts = map.parts;
  require(!parts.metric.is_precomputed(), "A map of a table of distances takes no more items.");
  require(added.rows() > map.added.rows(), "There are no rows beyond the ", map.added.rows(),
          " that were added before.");
  const Rows fresh = added.slice(map.added.rows(), added.rows());
  const Index n_old = map.places.rows();
  require(!groups || count_of(*groups) == fresh.rows(), "Each new row must have a group, or -1.");

  // 1. The new nodes: rows that copy neither an earlier row nor each other.
  const Neighbors found = map.nearest(fresh, context);
  const RowIds firsts = first_copies(parts.metric.view(fresh), context);
  RowIds ids;
  RowIds nodes(fresh.rows());
  for (RowId row = 0; row < fresh.rows(); ++row) {
    if (found.distances(row, 0) > 0 && firsts[row] == row) ids.push_back(row);
    nodes[row] = found.distances(row, 0) == 0 ? found.indices(row, 0)
                 : firsts[row] == row         ? static_cast<RowId>(n_old + count_of(ids) - 1)
                                              : nodes[firsts[row]];
  }

  // 2. Their neighbours, old and new, and their places.
  const Rows rows = fresh.subset(ids);
  const Index count = std::clamp<Index>(rows.rows() - 1, 0, parts.n_neighbors);
  const Neighbors among_new =
      count == 0 ? room_for(rows.rows(), 0)
                 : NeighborIndex(rows, bounded_search(parts.metric, count, parts.seed), context)
                       .search_self(count, context);
  const Neighbors among_old = rows_of(found, ids);
  const Neighbors near = merged(among_old, among_new, n_old, parts.n_neighbors);
  std::optional<Labels> given;
  if (groups) given = {picked(*groups, ids), *std::max_element(groups->begin(), groups->end()) + 1};
  Matrix places(n_old + rows.rows(), map.places.cols());
  places << map.places, new_places(map, rows, among_old, among_new, near, given, context);

  // 3. The grown map, which shares the indices of the fitted rows.
  const auto n_before = static_cast<RowId>(parts.places.rows());
  parts.places.conservativeResize(n_before + fresh.rows(), Eigen::NoChange);
  parts.places.bottomRows(fresh.rows()) = places(nodes, Eigen::indexing::all);
  for (const RowId row : ids) parts.distinct.push_back(n_before + row);
  parts.spacings.conservativeResize(places.rows());
  parts.spacings.tail(rows.rows()) = spacings_of(as_graph(near), context);
  NeighborMap next(map.rows, std::move(parts), added);
  next.state_->by_rows.fitted = map.by_rows.fitted;
  next.state_->by_places.fitted = map.by_places.fitted;

  // A copy of an earlier row lists that row first.
  const Index n_scored = std::min(kScoredNeighbors, map.parts.n_neighbors - 1);
  Neighbors known{found.distances.middleCols(1, n_scored), found.indices.middleCols(1, n_scored)};
  for (Index row = 0; row < fresh.rows(); ++row) {
    if (nodes[row] >= n_old)
      known.indices.row(row) = near.indices.row(nodes[row] - n_old).head(n_scored);
  }
  const Matrix own = places(nodes, Eigen::indexing::all);
  const Neighbors on_map = next.state_->by_places.nearest(own, n_scored + 1, context);
  return {next, row_recall(as_graph(known), as_graph(without_own(on_map, nodes)))};
}

}  // namespace lowdim
