#include "spectral/chart.hpp"

#include <algorithm>

#include "spectral/axes.hpp"
#include "spectral/kmeans.hpp"
#include "spectral/landmarks.hpp"
#include "spectral/whitening.hpp"

namespace lowdim::spectral {
namespace {

constexpr Index kMostCentroids = 10'000;
constexpr Index kMostCentroidValues = Index{1} << 26;

/// The rows of each part of the anchors' graph. With clusters, an anchor is a cluster.
std::vector<RowIds> rows_of_parts(const RowIds& rows, const Labels& clusters, const RowIds& anchors,
                                  const Labels& parts) {
  RowIds part_of(clusters.count > 0 ? clusters.count : count_of(rows), -1);
  for (Index at = 0; at < count_of(anchors); ++at) part_of[anchors[at]] = parts.of_row[at];
  if (clusters.count > 0) part_of = picked(part_of, clusters.of_row);
  std::vector<RowIds> lists = Labels{std::move(part_of), parts.count}.members();
  for (RowIds& list : lists) list = picked(rows, std::move(list));
  return lists;
}

}  // namespace

ChartMaker::ChartMaker(const Rows& input, Index surveyed, bool too_many,
                       const GraphOptions& options, const Recipe& recipe, const Context& context)
    : input_(input),
      surveyed_(surveyed),
      too_many_(too_many),
      options_(options),
      recipe_(recipe),
      context_(context) {}

Labels ChartMaker::choose_clusters(const Points& working, const Survey& view) const {
  if (recipe_.n_landmarks == kEveryRow || options_.neighbors) return {};
  const bool automatic = recipe_.n_landmarks == kAutomatic;
  const Index budget = automatic ? std::min(kMostCentroids, kMostCentroidValues / input_.cols())
                                 : recipe_.n_landmarks;
  // The parts of a split graph share the budget, but each needs enough for a graph of its own.
  const Index share = std::max(budget * working.size() / surveyed_,
                               std::min(budget, 8 * (options_.n_neighbors + 1)));
  if (share >= working.size() && !automatic) return {};
  const bool required = too_many_ && share < working.size();
  Labels clusters;
  if (automatic && view.is_sheet) {
    clusters = flattest_clusters(working, options_.n_components, too_many_ ? share : budget,
                                 required, options_.seed, context_);
  } else if (required || !automatic) {
    clusters = cluster(working, share, options_.seed, context_);
  }
  return clusters.count > options_.n_neighbors ? clusters : Labels();
}

void ChartMaker::make(const RowIds& rows, const Survey& view, std::optional<Adjacency> known) {
  Points raw = input_.select(rows);
  Points working = whitened(raw, view.whitening, context_);
  const Labels clusters = choose_clusters(working, view);
  if (clusters.count > 0) {
    raw = Points(centroids_of(raw, clusters, context_));
    working = whitened(raw, view.whitening, context_);
  }
  const bool keeps_graph =
      options_.neighbors || (clusters.count == 0 && view.whitening.is_identity());
  if (!keeps_graph) known.reset();

  // Far above the map's dimension no list is flat, and the check would be slow.
  const bool may_be_flat =
      !options_.neighbors && view.dimension < static_cast<double>(options_.n_components) + 2;
  const AnchorOptions choice{options_.n_neighbors, recipe_.drop_strays,
                             may_be_flat ? std::min(options_.n_components, view.rank) : 0,
                             !recipe_.needs_tangents};
  Anchors anchors = choose_anchors(working, std::move(known), choice, context_);
  working = {};

  if (const Labels parts = connected_components(anchors.graph, context_); parts.count > 1) {
    // The gaps between parts distort a common whitening, so each is surveyed afresh.
    const std::vector<RowIds> members = parts.members();
    const std::vector<RowIds> lists = rows_of_parts(rows, clusters, anchors.ids, parts);
    for (Index part = 0; part < parts.count; ++part) {
      std::optional<Adjacency> graph;
      if (keeps_graph && anchors.spanning.reach == 0) graph = among(anchors.graph, members[part]);
      const Points points = input_.select(lists[part]);
      make(lists[part], survey(points, options_.n_components, options_.whiten, context_),
           std::move(graph));
    }
    return;
  }

  if (clusters.count == 0 && !options_.neighbors && 200 * anchors.near_copies > count_of(rows)) {
    // Near copies weighed on the whitening and hid any noise, which copies would not have.
    const RowIds kept = picked(rows, std::move(anchors.ids));
    std::optional<Adjacency> graph;
    if (keeps_graph && anchors.spanning.reach == 0) graph = std::move(anchors.graph);
    make(kept, survey(input_.select(kept), options_.n_components, options_.whiten, context_),
         std::move(graph));
    return;
  }

  Chart chart;
  chart.anchors = raw.select(anchors.ids);
  Vector masses = Vector::Ones(count_of(anchors.ids));
  if (clusters.count > 0) {
    Vector sizes = Vector::Zero(clusters.count);
    for (const RowId label : clusters.of_row) ++sizes[label];
    masses = sizes(anchors.ids);
  } else {
    chart.rows = picked(rows, anchors.ids);
  }
  solve(std::move(chart), std::move(anchors), masses, view);
}

void ChartMaker::solve(Chart chart, Anchors anchors, const Vector& masses, const Survey& view) {
  const Index size = anchors.points.size();
  const Index count = std::min(options_.n_components, size - 1);
  chart.whitening = view.whitening;
  chart.dimension = view.dimension;
  chart.spanning = anchors.spanning;
  chart.mass = masses.sum();
  chart.layout = recipe_.solve({anchors.points, std::move(anchors.graph), count, view.is_sheet});
  if (chart.rows.empty()) chart.layout.report.n_landmarks = size;

  // A part too small for all the axes lies flat along the last ones.
  chart.layout.places.conservativeResizeLike(Matrix::Zero(size, options_.n_components));
  chart.layout.report.eigenvalues.conservativeResizeLike(Vector::Zero(options_.n_components));
  if (recipe_.standardize) standardize(chart.layout.places, masses / chart.mass);
  settle_signs(chart.layout.places);
  charts.push_back(std::move(chart));
}

}  // namespace lowdim::spectral
