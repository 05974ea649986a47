#include "spectral/input.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "base/require.hpp"
#include "knn_graph/given_graph.hpp"
#include "neighbors/method.hpp"

namespace lowdim::spectral {
namespace {

constexpr Index kMostNeighbors = 1000;

void check_metric(const Rows& rows, const Request& request) {
  if (has_coordinates(request.metric)) return;
  require(request.family == Family::isomap || request.family == Family::diffusion,
          "This method needs coordinates, which metric='", request.metric.name(),
          "' does not give; use Isomap, LaplacianEigenmaps or DiffusionMap.");
  require(request.whiten != Whiten::always, "whiten=True needs coordinates, which metric='",
          request.metric.name(), "' does not give.");
  require_square_table(rows, request.metric);
}

void check_request(const Rows& rows, const Request& request, const GraphPlan& plan) {
  require(request.n_neighbors >= 1 && request.n_neighbors <= kMostNeighbors,
          "n_neighbors must be from 1 to ", kMostNeighbors, ", got ", request.n_neighbors, ".");
  if (request.n_landmarks != kAutomatic && request.n_landmarks != kEveryRow) {
    const bool are_rows = request.family == Family::isomap;
    const Index least = are_rows ? request.n_components : request.n_neighbors;
    require(request.n_landmarks > least, "n_landmarks=", request.n_landmarks, " must be above ",
            are_rows ? "n_components=" : "n_neighbors=", least, ".");
    require(are_rows || !request.neighbors,
            "The given neighbors are between rows, and not landmarks; use n_landmarks=None.");
  }
  const bool is_linear = request.family == Family::projection;
  require(rows.cols() <= plan.widest_input, is_linear ? "A linear map" : "whiten=True",
          " takes at most ", plan.widest_input, " columns, got ", rows.cols(),
          is_linear ? "; use PCA first." : "; use whiten='auto', or PCA first.");
  if (request.n_components == kAutomatic) return;
  require(request.n_components >= 1, "n_components must be at least 1, got ", request.n_components,
          ".");
  require(request.n_components < std::max<Index>(2, rows.rows()),
          "n_components=", request.n_components, " needs more rows than that, got ", rows.rows(),
          "; lower n_components.");
  require(plan.least_rank <= rows.cols(), "n_components=", request.n_components,
          " is more than the data's rank can be, with n_features=", rows.cols(),
          "; lower n_components.");
  require(request.n_neighbors >= plan.fewest_neighbors, "n_components=", request.n_components,
          " needs n_neighbors of at least ", plan.fewest_neighbors, " with this method, got ",
          request.n_neighbors, "; raise n_neighbors.");
}

void find_distinct(Input& input, Index most, const Context& context) {
  const Rows rows = input.request.metric.view(input.rows);
  const std::uint64_t seed = input.request.seed;
  RowIds& distinct = input.distinct;
  if (rows.rows() > most) {
    const RowIds sample = Random(seed).sample(rows.rows(), most);
    distinct = picked(sample, own_firsts(first_copies(rows.subset(sample), context)));
    // A sample that is mostly copies may have missed much of what is not.
    if (2 * count_of(distinct) > most) return;
  }
  input.firsts = first_copies(rows, context);
  distinct = own_firsts(*input.firsts);
  if (count_of(distinct) > most)
    distinct = picked(distinct, Random(seed).sample(count_of(distinct), most));
}

/// Whitens where the plan allows it, estimates the dimension, and settles `n_components`.
void measure_geometry(Input& input, const Context& context) {
  Request& request = input.request;
  Geometry& geometry = input.facts.geometry;
  const Points points = Points(input.rows).select(input.distinct);
  const auto plan = [&] { return plan_graph(request, input.facts); };
  geometry = estimate_geometry(points, plan().geometry, context);
  require(
      request.whiten != Whiten::always || !geometry.whitening.is_identity() || geometry.rank == 0,
      "whiten=True would make all rows equidistant, since their rank, ", geometry.rank,
      ", is one less than their number; use whiten='auto', or PCA first.");
  if (request.n_components == kAutomatic) {
    const double estimate = std::min(geometry.dimension, static_cast<double>(points.cols()));
    request.n_components = std::max(1L, std::lround(estimate));
    const Index fewest = plan().fewest_neighbors;
    require(fewest <= request.n_neighbors, "The estimated dimension, ", geometry.dimension,
            ", is more than n_neighbors=", request.n_neighbors,
            " can support; raise n_neighbors to ", fewest, " or more, or give n_components.");
    geometry = estimate_geometry(points, plan().geometry, context);
    request.n_components = std::clamp<Index>(geometry.rank, 1, request.n_components);
  }
  require(geometry.rank > 0,
          "All rows are equal, to within rounding, so there is nothing to embed.");
  require(geometry.rank >= plan().least_rank, "n_components=", request.n_components,
          " is more than the rank of the centred data, which is ", geometry.rank,
          geometry.rank == 1 ? " (all rows are collinear)" : "", "; lower n_components.");
}

}  // namespace

std::optional<Adjacency> known_lists(const Input& input, const Context& context) {
  const Request& request = input.request;
  if (!request.neighbors) return {};
  const NeighborGraph& graph = *request.neighbors;
  const Index count = request.n_neighbors;
  if (!graph.is_searched())
    return measured_lists(graph.edges(), input.rows, request.metric, input.distinct, count,
                          context);
  if (graph.n_neighbors() < count) return {};
  Adjacency lists = graph.edges();
  if (std::string_view(graph.metric().name()) != request.metric.name()) {
    lists = measured_lists(lists, input.rows, request.metric, input.distinct, 2 * count, context);
  }
  return stable_lists(std::move(lists), count, context);
}

Input examine(const Rows& rows, Request request, const Context& context) {
  require(rows.rows() > 0 && rows.cols() > 0, "There are no rows to embed.");
  if (request.neighbors) {
    if (request.n_neighbors != kAutomatic)
      request.neighbors->require_neighbors(request.n_neighbors);
    request.neighbors = request.neighbors->on(rows, request.metric, context);
  }
  if (request.n_neighbors == kAutomatic) {
    const Index usual = usual_neighbors(request, rows.rows());
    request.n_neighbors =
        request.neighbors ? std::min(usual, request.neighbors->n_neighbors()) : usual;
    request.lists_may_grow = !request.is_foreign() && request.n_neighbors == usual;
  }
  Input input{rows, request, {}, {}, {}};
  input.facts.n_rows = rows.rows();
  input.facts.n_columns = rows.cols();
  input.facts.is_sparse = rows.is_sparse();
  const GraphPlan plan = plan_graph(request, input.facts);
  check_metric(rows, request);
  check_request(rows, request, plan);

  find_distinct(input, plan.sample_rows, context);
  const Index count = input.facts.n_distinct = count_of(input.distinct);
  input.facts.is_sample = request.is_sample || !input.firsts;
  require(count > 1 || rows.rows() == 1, "All ", rows.rows(),
          " rows are equal, so there is nothing to embed.");
  require(count > request.n_neighbors, "n_neighbors=", request.n_neighbors, " needs at least ",
          request.n_neighbors + 1, " distinct rows, got ", count, " (n_samples=", rows.rows(),
          "); lower n_neighbors.");
  measure_geometry(input, context);
  return input;
}

}  // namespace lowdim::spectral

bool lowdim::is_thin_sheet(const Rows& rows, Index n_components, const Context& context) {
  using namespace spectral;
  require(rows.rows() > 0 && rows.cols() > 0, "There are no rows to look at.");
  require(n_components >= 1, "n_components must be at least 1, got ", n_components, ".");
  Request request(LleOptions(), Family::lle);
  request.n_components = n_components;
  request.n_landmarks = kAutomatic;
  Input input{rows, request, {rows.rows(), rows.cols(), rows.is_sparse(), 0, false, 0, {}}, {}, {}};
  const GraphPlan plan = plan_graph(request, input.facts);
  find_distinct(input, plan.sample_rows, context);
  if (count_of(input.distinct) <= std::max(request.n_neighbors, n_components + 1)) return false;
  const Geometry geometry =
      estimate_geometry(Points(rows).select(input.distinct), plan.geometry, context);
  return geometry.is_thin && geometry.rank >= n_components;
}
