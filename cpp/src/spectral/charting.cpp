#include "spectral/charting.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "base/require.hpp"
#include "neighbors/copies.hpp"
#include "spectral/chart.hpp"
#include "spectral/collapse.hpp"
#include "spectral/given_graph.hpp"
#include "spectral/joining.hpp"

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
  if (!collapse.empty()) {
    warnings.push_back(std::move(collapse));
  } else if (largest.layout.is_folded) {
    warnings.emplace_back(
        "The map folds over itself, so distant rows overlap: the sheet may be closed, or too "
        "sparsely sampled. Raise n_components, change n_neighbors, or try whiten=False.");
  }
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
  join_charts(charts, recipe.standardize, result);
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
