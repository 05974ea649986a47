#include "spectral/charting.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.hpp"
#include "base/require.hpp"
#include "knn/copies.hpp"
#include "spectral/axes.hpp"
#include "spectral/chart.hpp"
#include "spectral/collapse.hpp"
#include "spectral/given_graph.hpp"

namespace lowdim::spectral {
namespace {

constexpr Index kMostRowsSolved = 150'000;
constexpr Index kRowsClustered = 200'000;
constexpr Index kMostNeighbors = 1000;

void require_enough_neighbors(const GraphOptions& options, const Recipe& recipe) {
  const Index fewest = recipe.fewest_neighbors(options.n_components);
  require(options.n_neighbors >= fewest, "n_components=", options.n_components,
          " needs n_neighbors of at least ", fewest, " with this method, got ", options.n_neighbors,
          "; raise n_neighbors.");
}

void check_options(const Rows& rows, const GraphOptions& options, const Recipe& recipe) {
  require(rows.rows() > 0 && rows.cols() > 0, "There are no rows to embed.");
  require(options.n_neighbors >= 1 && options.n_neighbors <= kMostNeighbors,
          "n_neighbors must be from 1 to ", kMostNeighbors, ", got ", options.n_neighbors, ".");
  require(recipe.n_landmarks == kAutomatic || recipe.n_landmarks == kEveryRow ||
              recipe.n_landmarks > options.n_neighbors,
          "n_landmarks=", recipe.n_landmarks, " must be above n_neighbors=", options.n_neighbors,
          ".");
  require(!options.neighbors || recipe.n_landmarks <= 0,
          "The given neighbors are between rows, and not landmarks; use n_landmarks=None.");
  if (options.n_components == kAutomatic) return;
  require(options.n_components >= 1, "n_components must be at least 1, got ", options.n_components,
          ".");
  require(options.n_components < std::max<Index>(2, rows.rows()),
          "n_components=", options.n_components, " needs more rows than that, got ", rows.rows(),
          "; lower n_components.");
  require(!recipe.needs_rank || options.n_components <= rows.cols(),
          "n_components=", options.n_components,
          " is more than the data's rank can be, with n_features=", rows.cols(),
          "; lower n_components.");
  require_enough_neighbors(options, recipe);
}

/// The distinct rows to work on: all, or a sample that is large enough to cluster.
RowIds distinct_rows(const Rows& rows, Index most, std::uint64_t seed, RowIds& firsts,
                     const Context& context) {
  if (rows.rows() > most) {
    const RowIds sample = Random(seed).sample(rows.rows(), most);
    RowIds distinct = picked(sample, own_firsts(first_copies(rows.subset(sample), context)));
    // A sample that is mostly copies may have missed much of what is not.
    if (2 * count_of(distinct) > most) return distinct;
  }
  firsts = first_copies(rows, context);
  RowIds distinct = own_firsts(firsts);
  return count_of(distinct) > most ? picked(distinct, Random(seed).sample(count_of(distinct), most))
                                   : distinct;
}

/// Surveys all the data, settles `n_components`, and refuses what cannot give a map.
Survey first_survey(const Points& points, GraphOptions& options, const Recipe& recipe,
                    const Context& context) {
  Survey view = survey(points, options.n_components, options.whiten, context);
  require(options.whiten != Whiten::always || !view.whitening.is_identity() || view.rank == 0,
          "whiten=True would make all rows equidistant, since their rank, ", view.rank,
          ", is one less than their number; use whiten='auto', or PCA first.");
  if (options.n_components == kAutomatic) {
    const double estimate = std::min(view.dimension, static_cast<double>(points.cols()));
    options.n_components = std::max(1L, std::lround(estimate));
    const Index fewest = recipe.fewest_neighbors(options.n_components);
    require(fewest <= options.n_neighbors, "The estimated dimension, ", view.dimension,
            ", is more than n_neighbors=", options.n_neighbors,
            " can support; raise n_neighbors to ", fewest, " or more, or give n_components.");
    view = survey(points, options.n_components, options.whiten, context);
    options.n_components = std::clamp<Index>(view.rank, 1, options.n_components);
  }
  require(view.rank > 0, "All rows are equal, to within rounding, so there is nothing to embed.");
  require(!recipe.needs_rank || view.rank >= options.n_components,
          "n_components=", options.n_components,
          " is more than the rank of the centred data, which is ", view.rank,
          view.rank == 1 ? " (all rows are collinear)" : "", "; lower n_components.");
  return view;
}

/// Lays the charts apart, and lists their anchors as an atlas takes them.
void bind(std::vector<Chart>& charts, bool scale_by_mass, Embedding& result) {
  std::vector<Matrix> places;
  Index total = 0;
  for (Chart& chart : charts) {
    Matrix& own = places.emplace_back(std::move(chart.layout.places));
    const auto power = 1 / static_cast<double>(own.cols());
    if (scale_by_mass) own *= std::pow(chart.mass / charts[0].mass, power);
    total += own.rows();
    ChartReport& report = result.report;
    if (&chart == charts.data()) {
      report = chart.layout.report;
      continue;
    }
    report.residual = std::max(report.residual, chart.layout.report.residual);
    report.converged = report.converged && chart.layout.report.converged;
    report.n_landmarks += chart.layout.report.n_landmarks;
  }
  if (places.size() > 1) lay_apart(places);

  const bool has_centroids = std::any_of(charts.begin(), charts.end(),
                                         [](const Chart& chart) { return chart.rows.empty(); });
  if (has_centroids) result.centroids.resize(total, charts[0].anchors.cols());
  AtlasParts& parts = result.parts;
  parts.places.resize(total, places[0].cols());
  Index first = 0;
  for (std::size_t at = 0; at < charts.size(); first += places[at++].rows()) {
    const Chart& chart = charts[at];
    const Index size = places[at].rows();
    parts.places.middleRows(first, size) = places[at];
    parts.chart_sizes.push_back(size);
    parts.whitenings.push_back(chart.whitening);
    parts.reach = std::max(parts.reach, chart.spanning.reach);
    if (has_centroids) {
      result.centroids.middleRows(first, size) = chart.anchors.rows().block(0, size);
      parts.anchors.resize(first + size);
      std::iota(parts.anchors.begin() + first, parts.anchors.end(), static_cast<RowId>(first));
    } else {
      result.parts.anchors.insert(result.parts.anchors.end(), chart.rows.begin(), chart.rows.end());
    }
  }
}

/// Anchors and their copies take their solved places, and the atlas places the other rows.
void place_rows(const Rows& rows, const RowIds& firsts, Embedding& result, const Context& context) {
  if (result.centroids.size() > 0 || firsts.empty()) {
    result.places = result.atlas(rows).transform(rows, context, &result.component_labels);
    return;
  }
  RowIds& labels = result.component_labels;
  labels.assign(rows.rows(), -1);
  result.places.resize(rows.rows(), result.parts.places.cols());
  Index anchor = 0;
  for (RowId chart = 0; chart < static_cast<RowId>(result.parts.chart_sizes.size()); ++chart) {
    for (const Index end = anchor + result.parts.chart_sizes[chart]; anchor < end; ++anchor) {
      labels[result.parts.anchors[anchor]] = chart;
      result.places.row(result.parts.anchors[anchor]) = result.parts.places.row(anchor);
    }
  }
  RowIds others;
  for (RowId row = 0; row < rows.rows(); ++row) {
    if (labels[row] < 0 && firsts[row] == row) others.push_back(row);
  }
  if (!others.empty()) {
    RowIds charts;
    const Matrix placed = result.atlas(rows).transform(rows.subset(others), context, &charts);
    for (Index at = 0; at < count_of(others); ++at) {
      labels[others[at]] = charts[at];
      result.places.row(others[at]) = placed.row(at);
    }
  }
  for (Index row = 0; row < rows.rows(); ++row) {
    labels[row] = labels[firsts[row]];
    result.places.row(row) = result.places.row(firsts[row]);
  }
}

std::vector<std::string> doubts(const std::vector<Chart>& charts, const GraphOptions& options,
                                const Context& context) {
  std::vector<std::string> warnings;
  if (charts.size() > 1) {
    warnings.push_back(message(
        "The neighbour graph is split into ", charts.size(), " components that are not connected. ",
        "Each is embedded by itself and they are laid apart, so distances between them mean ",
        "nothing; see component_labels_, or raise n_neighbors to join them."));
  }
  const Chart& largest = charts[0];
  if (2 * largest.spanning.unresolved > largest.anchors.size()) {
    warnings.push_back(message("The neighbours of most rows are collinear, or span fewer than ",
                               "n_components=", options.n_components,
                               " dimensions; lower n_components."));
  }
  std::string collapse = collapse_warning(largest.layout.places, largest.dimension, context);
  if (!collapse.empty()) warnings.push_back(std::move(collapse));
  return warnings;
}

}  // namespace

Embedding embed(const Rows& rows, const GraphOptions& given, const Recipe& recipe,
                const Context& context) {
  GraphOptions options = given;
  check_options(rows, options, recipe);
  if (options.neighbors && options.whiten == Whiten::automatic) options.whiten = Whiten::never;

  const bool samples = recipe.n_landmarks != kEveryRow && !options.neighbors;
  const Index most = samples ? std::max(kRowsClustered, 10 * recipe.n_landmarks) : rows.rows();
  RowIds firsts;
  const RowIds distinct = distinct_rows(rows, most, options.seed, firsts, context);
  require(count_of(distinct) > 1 || rows.rows() == 1, "All ", rows.rows(),
          " rows are equal, so there is nothing to embed.");
  require(count_of(distinct) > options.n_neighbors, "n_neighbors=", options.n_neighbors,
          " needs at least ", options.n_neighbors + 1, " distinct rows, got ", distinct.size(),
          " (n_samples=", rows.rows(), "); lower n_neighbors.");
  std::optional<Adjacency> known;
  if (options.neighbors) known = given_graph(*options.neighbors, options.n_neighbors, firsts);

  const Survey view = first_survey(Points(rows).select(distinct), options, recipe, context);
  const bool too_many = recipe.is_sample || firsts.empty() || count_of(distinct) > kMostRowsSolved;
  ChartMaker maker(rows, count_of(distinct), too_many, options, recipe, context);
  maker.make(distinct, view, std::move(known));
  std::vector<Chart>& charts = maker.charts;
  std::stable_sort(charts.begin(), charts.end(),
                   [](const Chart& a, const Chart& b) { return a.mass > b.mass; });

  Embedding result;
  result.warnings = doubts(charts, options, context);
  result.whitened = !charts[0].whitening.is_identity();
  result.intrinsic_dimension = std::min(charts[0].dimension, static_cast<double>(rows.cols()));
  bind(charts, recipe.standardize, result);
  if (charts.size() > 1) result.parts.routing = view.whitening;
  result.parts.n_neighbors = options.n_neighbors;
  result.parts.dimension = options.n_components;
  if (!recipe.needs_tangents) {
    result.parts.dimension = std::clamp<Index>(options.n_neighbors / 3, 1, options.n_components);
  }
  result.parts.reg = recipe.placement_reg;
  charts.clear();
  place_rows(rows, firsts, result, context);
  return result;
}

}  // namespace lowdim::spectral
