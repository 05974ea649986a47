#include "spectral/charts.hpp"

#include <algorithm>

#include "space/kmeans.hpp"
#include "space/whitening.hpp"

namespace lowdim::spectral {
namespace {

/// Rows that may turn out to be one chart.
struct Part {
  RowIds rows;
  std::optional<Geometry> geometry;  ///< None until it is estimated.
  std::optional<Adjacency> graph;    ///< In the input's space, or the user's.
};

/// A part with its graph found.
struct Joined {
  Geometry geometry;
  std::optional<Labels> clusters;
  Points candidates;  ///< The rows or their centroids, in the input's space.
  Anchors anchors;
  bool keeps_graph;  ///< Whether the lists would be the same for any subset that holds them.
};

Joined join_neighbors(Part& part, const Input& input, const Context& context) {
  const Request& request = input.request;
  Points candidates = Points(input.rows).select(part.rows);
  Geometry geometry =
      part.geometry ? *part.geometry
                    : estimate_geometry(candidates, plan_geometry(request, input.rows), context);

  const Whitening& whitening = geometry.whitening;
  Points points = whitened(candidates, whitening, context);
  std::optional<Labels> clusters =
      choose_clusters(points, plan_centroids(input, points.size(), geometry), context);
  if (clusters && clusters->count <= request.n_neighbors) clusters.reset();
  if (clusters) {
    candidates = Points(centroids_of(candidates, *clusters, context));
    points = whitened(candidates, whitening, context);
  }
  const bool is_same_space = request.neighbors || (!clusters && whitening.is_identity());
  if (!is_same_space) part.graph.reset();
  Anchors anchors = choose_anchors(StableIndex(points, plan_search(request, geometry)),
                                   std::move(part.graph), plan_anchors(request, geometry), context);
  if (request.own_lists) {
    anchors.graph =
        request.own_lists(anchors.index, picked(part.rows, anchors.ids), request.n_neighbors);
  }
  const bool keeps_graph =
      is_same_space && anchors.spanning.widest_search == 0 && !request.own_lists;
  return {std::move(geometry), std::move(clusters), candidates, std::move(anchors), keeps_graph};
}

/// The rows of each group of anchors, as a part to take up afresh. Other rows are left out.
std::vector<Part> parts_of(const RowIds& rows, const Joined& joined, const Labels& groups) {
  const Anchors& anchors = joined.anchors;
  RowIds group_of(joined.candidates.size(), -1);
  for (Index at = 0; at < count_of(anchors.ids); ++at)
    group_of[anchors.ids[at]] = groups.of_row[at];
  if (joined.clusters) group_of = picked(group_of, joined.clusters->of_row);
  const std::vector<RowIds> positions = Labels{std::move(group_of), groups.count}.members();
  const std::vector<RowIds> members = groups.members();
  std::vector<Part> parts(groups.count);
  for (Index at = 0; at < groups.count; ++at) {
    parts[at].rows = picked(rows, positions[at]);
    if (joined.keeps_graph) parts[at].graph = among(anchors.graph, members[at]);
  }
  return parts;
}

Chart chart_of(const RowIds& rows, Joined joined, const Request& request) {
  Anchors& anchors = joined.anchors;
  Vector masses = Vector::Ones(count_of(anchors.ids));
  if (joined.clusters) {
    Vector sizes = Vector::Zero(joined.clusters->count);
    for (const RowId label : joined.clusters->of_row) ++sizes[label];
    masses = sizes(anchors.ids);
  }
  Vector spacings(has_coordinates(request.metric) ? 0 : masses.size());
  for (Index at = 0; at < spacings.size(); ++at) spacings[at] = anchors.graph.row_values(at).mean();
  return {joined.clusters ? std::nullopt : std::optional(picked(rows, anchors.ids)),
          joined.candidates.select(anchors.ids),
          std::move(masses),
          joined.geometry,
          std::move(anchors.index),
          std::move(anchors.graph),
          anchors.spanning,
          std::min(request.n_components, count_of(anchors.ids) - 1),
          request.n_neighbors,
          std::move(spacings),
          {}};
}

}  // namespace

Fidelity joint_fidelity(const std::vector<Chart>& charts) {
  double total = 0;
  for (const Chart& chart : charts) total += chart.masses.sum();
  Fidelity joint;
  for (const Chart& chart : charts) {
    const double share = chart.masses.sum() / total;
    joint.recall += share * chart.layout.fidelity.recall;
    joint.even_recall += share * chart.layout.fidelity.even_recall;
    joint.trust += share * chart.layout.fidelity.trust;
  }
  return joint;
}

std::vector<Chart> find_charts(const Input& input, const Context& context) {
  const Request& request = input.request;
  std::vector<Part> waiting;
  waiting.push_back({input.distinct, input.geometry, known_lists(input, context)});
  std::vector<Chart> charts;
  while (!waiting.empty()) {
    Part part = std::move(waiting.back());
    waiting.pop_back();
    Joined joined = join_neighbors(part, input, context);
    // The gaps between parts distort a common whitening. So do near copies, and they hide any
    // noise, once they are one row in 200.
    const Labels groups = connected_components(joined.anchors.graph, context);
    const Index most_near_copies = count_of(part.rows) / (request.is_foreign() ? 1 : 200);
    if (groups.count > 1 || (!joined.clusters && joined.anchors.near_copies > most_near_copies)) {
      std::vector<Part> parts = parts_of(part.rows, joined, groups);
      std::move(parts.rbegin(), parts.rend(), std::back_inserter(waiting));
    } else {
      charts.push_back(chart_of(part.rows, std::move(joined), request));
    }
  }
  std::stable_sort(charts.begin(), charts.end(),
                   [](const Chart& a, const Chart& b) { return a.masses.sum() > b.masses.sum(); });
  return charts;
}

}  // namespace lowdim::spectral
