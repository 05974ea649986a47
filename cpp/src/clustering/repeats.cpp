// Repeated measurements.

#include <algorithm>
#include <cmath>

#include "base/quantile.hpp"
#include "base/row_ids.hpp"
#include "clustering/sites.hpp"
#include "graph/components.hpp"
#include "knn_graph/given_graph.hpp"

namespace lowdim::clustering {
namespace {

/// Repeats lie this many times closer to each other than to the next row, and copies this many.
constexpr double kRepeatRatio = 8;
constexpr double kCopyRatio = 1000;
/// Fewer groups than this could not fill each other's lists, and are clusters.
constexpr Index kLeastGroups = 30;

/// The small groups whose lists hold nothing else, or else only beyond a wide gap. Every other node
/// is alone. `widths` gets the length of each node's list within its group.
Labels tight_groups(const Adjacency& lists, const RowIds& islands, Metric metric, Vector& widths,
                    const Context& context) {
  const Index size = lists.size();
  RowIds counts(size);
  context.parallel_for(size, 4096, [&](Index begin, Index end) {
    for (Index node = begin; node < end; ++node) {
      const auto distances = lists.row_values(node);
      const auto length = [&](Index at) { return as_length(distances[at], metric); };
      const Index n_related = count_related(distances, metric);
      if (n_related == 0 || length(n_related - 1) < kRepeatRatio * length(0)) continue;
      for (RowId count = 1; count < n_related; ++count) {
        // Two rows often lie that close by chance.
        const double ratio = count == 1 ? kRepeatRatio * kRepeatRatio : kRepeatRatio;
        if (counts[node] == 0 && length(count) >= ratio * length(count - 1)) counts[node] = count;
      }
    }
  });
  // A larger group fills its lists. An outsider may list it, but no member lists an outsider.
  const Labels closed = closed_classes(lists, context);
  const std::vector<RowIds> classes = closed.members();
  Unions unions(size);
  for (RowId node = 0; node < size; ++node) {
    const IdRange near = lists.row(node);
    const RowId own = closed.of_row[near[near.size() / 2]];
    const auto is_inside = [&](RowId other) { return islands[other] == islands[node]; };
    if (islands[node] >= 0) {
      counts[node] =
          static_cast<RowId>(std::find_if_not(near.begin(), near.end(), is_inside) - near.begin());
    } else if (counts[node] == 0 && own >= 0 && count_of(classes[own]) * kLeastGroups <= size &&
               lists.row_values(node)[0] <
                   kGapRatio * lists.row_values(near[near.size() / 2]).maxCoeff()) {
      counts[node] = static_cast<RowId>(near.size());
    }
    for (const RowId other : near.head(counts[node])) unions.join(other, node);
    if (counts[node] > 0)
      widths[node] = as_length(lists.row_values(node)[counts[node] - 1], metric);
  }
  return unions.labels();
}

}  // namespace

std::optional<Repeats> merge_repeats(const Rows& rows, const NeighborGraph& graph, const Gaps& gaps,
                                     Index least, const Context& context) {
  const Metric metric = graph.metric();
  Vector widths = Vector::Zero(graph.n_nodes());
  const Labels groups = tight_groups(graph.edges(), gaps.islands, metric, widths, context);
  if (graph.n_nodes() - groups.count < kLeastGroups) return std::nullopt;

  DistinctRows merged{{}, picked(groups.of_row, graph.nodes())};
  RowIds repeated;
  for (const RowIds& members : groups.members()) {
    if (members.size() > 1) repeated.push_back(count_of(merged.ids));
    merged.ids.push_back(graph.distinct()[members[0]]);
  }
  if (count_of(repeated) < kLeastGroups) return std::nullopt;
  const Index count = std::min(graph.n_neighbors(), groups.count / 2);
  const Adjacency lists = with_lists_searched(
      among_distinct(graph.edges(), {graph.distinct(), graph.nodes()}, merged, context), rows,
      metric, merged.ids, count, context);
  const Vector ratios = Vector::NullaryExpr(count_of(repeated), [&](Index at) {
    const RowId group = repeated[at];
    return as_length(lists.row_values(group)[0], metric) / widths[graph.nodes()[merged.ids[group]]];
  });
  const double ratio = quantile_of(ratios, 0.5);
  if (ratio < kRepeatRatio) return std::nullopt;

  const Vector masses = group_sums(graph.masses(), groups);
  Gaps among = find_gaps(lists, masses, metric, least, context);
  return Repeats{{std::move(merged.nodes), masses, lists, std::move(among.islands),
                  std::move(among.is_outlier)},
                 ratio >= kCopyRatio};
}

}  // namespace lowdim::clustering
