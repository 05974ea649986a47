#include "lowdim/neighbor_graph.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/require.hpp"
#include "base/row_ids.hpp"
#include "distance/metric.hpp"
#include "knn_graph/gaps.hpp"
#include "knn_graph/given_graph.hpp"
#include "neighbors/method.hpp"

namespace lowdim {

struct NeighborGraph::State {
  DistinctRows rows;
  std::shared_ptr<const Adjacency> edges;
  Metric metric{};
  bool has_distances = true;
  std::optional<NeighborIndex> index{};
  PlanSummary search{};  ///< Empty for a given graph.
  double recall = 1;
};

namespace {

std::shared_ptr<const Adjacency> shared(Adjacency graph) {
  return std::make_shared<const Adjacency>(std::move(graph));
}

/// An approximate search may miss the few rows of a rare group, which then look like outliers. So
/// the lists that reach across a gap are searched exactly, as far as that is cheap.
void search_remote_rows_again(Adjacency& lists, const Rows& points, Metric metric,
                              const Context& context) {
  constexpr std::size_t kMostRows = 1024;
  // For so few queries, no index is worth making.
  constexpr std::size_t kMostScanned = 64;
  const auto radius = [&](RowId node) { return lists.values[lists.offsets[node + 1] - 1]; };
  std::vector<std::pair<double, RowId>> remote;
  for (RowId node = 0; node < lists.size(); ++node) {
    // A row that has found only a few of its group lists mostly rows beyond the gap.
    const Index middle = (lists.offsets[node] + lists.offsets[node + 1]) / 2;
    const double ratio =
        as_length(lists.values[middle], metric) / as_length(radius(lists.targets[middle]), metric);
    if (ratio >= kGapRatio) remote.emplace_back(-ratio, node);
  }
  if (remote.empty()) return;
  std::sort(remote.begin(), remote.end());
  remote.resize(std::min(remote.size(), kMostRows));
  RowIds nodes;
  for (const auto& entry : remote) nodes.push_back(entry.second);
  const Index count = lists.row(0).size();
  const Rows queries = points.subset(nodes);
  Neighbors found = room_for(queries.rows(), count + 1);
  if (nodes.size() <= kMostScanned && !points.is_sparse()) {
    make_scan(points, metric, context)->search(&queries, found, context);
  } else {
    found = NeighborIndex(points, {metric, Exactness::always, count + 1}, context)
                .search(queries, count + 1, context);
  }
  found = without_own(found, nodes);
  for (Index at = 0; at < count_of(nodes); ++at) {
    lists.row_values(nodes[at]) = found.distances.row(at);
    std::copy_n(&found.indices(at, 0), count, &lists.targets[lists.offsets[nodes[at]]]);
  }
}

bool are_one_array(const Rows& a, const Rows& b) {
  return a.stored_row(0) && a.stored_row(0) == b.stored_row(0) && a.row_bytes() == b.row_bytes();
}

}  // namespace

Index usual_neighbors(Index n_distinct) {
  // The more rows, the more of a map's larger shape comes from its coarse levels. So the lists
  // shorten from 30 at 100,000 rows to 15 at a million, which keeps more of the nearest together.
  const double length =
      30 - 15 * std::log10(std::clamp(1e-5 * static_cast<double>(n_distinct), 1.0, 10.0));
  return std::min(n_distinct - 1, std::clamp<Index>(n_distinct / 2, 4, std::lround(length)));
}

NeighborGraph::NeighborGraph(State state)
    : state_(std::make_shared<const State>(std::move(state))) {}

NeighborGraph::NeighborGraph(const Rows& rows, const NeighborGraphOptions& options,
                             const Context& context) {
  const Metric metric = options.metric;
  require_square_table(rows, metric);
  State state{distinct_rows(metric.view(rows), context), {}, metric};
  const Index size = count_of(state.rows.ids);
  require(size >= 2, "All rows are equal, so they have no neighbours.");
  const Index count = options.n_neighbors.value_or(usual_neighbors(size));
  require(count < size, "n_neighbors=", count, " needs at least ", count + 1,
          " distinct rows, got ", size, "; lower n_neighbors.");
  IndexOptions search{metric, options.exact, count, options.seed};
  search.recall = options.recall;
  search.is_bounded = true;
  const NeighborIndex& index = state.index.emplace(index_of(rows, state.rows.ids, search, context));
  Neighbors found = index.search_self(count, context);
  state.recall = index.recall_of(found);
  Adjacency lists = as_graph(std::exchange(found, {}));
  if (!index.is_exact()) search_remote_rows_again(lists, index.points(), metric, context);
  state.edges = shared(std::move(lists));
  state.search = {{"search", std::string(index.method_name())}, {"exact", index.is_exact()}};
  if (!index.is_exact()) state.search.emplace_back("search_recall", state.recall);
  *this = NeighborGraph(std::move(state));
}

NeighborGraph::NeighborGraph(std::vector<Index> offsets, RowIds targets, std::vector<double> values,
                             const Context& context) {
  auto [lists, has_distances] =
      given_lists({std::move(offsets), std::move(targets), std::move(values)}, context);
  const RowIds every = all_rows(lists.size());
  *this = NeighborGraph(State{{every, every}, shared(std::move(lists)), {}, has_distances});
}

NeighborGraph NeighborGraph::on(const Rows& rows, Metric metric, const Context& context) const {
  require(rows.rows() == n_rows(), "neighbors has shape (", n_rows(), ", ", n_rows(),
          "), but X has ", rows.rows(), " rows. A graph fits only the rows that it was made from, ",
          "so leave it out of a cross-validation.");
  require_square_table(rows, metric);
  const Metric::Definition& own = state_->metric.definition();
  const bool is_same_metric = &own == &metric.definition();
  if (index() && is_same_metric && are_one_array(index()->points(), rows)) return *this;

  DistinctRows distinct = distinct_rows(metric.view(rows), context);
  // Rows that read alike are in the same order under all the metrics that are Euclidean at heart.
  if (is_searched() && distinct.fingerprint == state_->rows.fingerprint &&
      (is_same_metric || (own.has_square_key() && metric.definition().has_square_key()))) {
    State state = *state_;
    state.index.reset();
    return NeighborGraph(std::move(state));
  }
  Adjacency lists = among_distinct(edges(), state_->rows, distinct, context);
  require_fresh(lists, rows, metric, distinct.ids, context);
  lists = with_lists_searched(lists, rows, metric, distinct.ids, n_neighbors(), context);
  return NeighborGraph(
      State{std::move(distinct), shared(std::move(lists)), state_->metric, has_distances()});
}

NeighborGraph NeighborGraph::for_fit(const Rows& rows, const std::optional<NeighborGraph>& given,
                                     const NeighborGraphOptions& options, const Context& context) {
  if (!given) return {rows, options, context};
  if (options.n_neighbors) given->require_neighbors(*options.n_neighbors);
  State state = *(rows.rows() > 0 ? given->on(rows, options.metric, context) : *given).state_;
  if (rows.rows() == 0 && !given->is_searched())
    state.edges = shared(with_lists_reversed(*state.edges, context));
  // A search would have found just so many. All the edges of any other graph count.
  if (!state.search.empty() && options.n_neighbors)
    state.edges = shared(first_edges(*state.edges, *options.n_neighbors));
  return NeighborGraph(std::move(state));
}

const RowIds& NeighborGraph::distinct() const { return state_->rows.ids; }
const RowIds& NeighborGraph::nodes() const { return state_->rows.nodes; }
const Adjacency& NeighborGraph::edges() const { return *state_->edges; }
bool NeighborGraph::is_searched() const { return !state_->search.empty(); }
bool NeighborGraph::has_distances() const { return state_->has_distances; }
Metric NeighborGraph::metric() const { return state_->metric; }
double NeighborGraph::recall() const { return state_->recall; }
const NeighborIndex* NeighborGraph::index() const {
  const std::optional<NeighborIndex>& index = state_->index;
  return index ? &*index : nullptr;
}

Index NeighborGraph::n_neighbors() const { return median_length(edges()); }

void NeighborGraph::require_neighbors(Index n_neighbors) const {
  for (Index node = 0; node < n_nodes(); ++node) {
    const Index length = edges().row(node).size();
    require(length >= n_neighbors, "Row ", distinct()[node], " of neighbors lists ", length,
            " other rows, fewer than n_neighbors=", n_neighbors,
            "; lower n_neighbors, or find more.");
  }
}

PlanSummary NeighborGraph::summary() const {
  PlanSummary summary = state_->search;
  if (!is_searched()) summary.emplace_back("search", std::string("given"));
  summary.emplace(summary.begin(), "neighbors", n_neighbors());
  return summary;
}

Neighbors NeighborGraph::lists() const {
  require(is_searched(), "The lists of a given graph may differ in length.");
  Neighbors lists = room_for(n_rows(), n_neighbors());
  for (Index row = 0; row < n_rows(); ++row) {
    const IdRange near = edges().row(nodes()[row]);
    lists.distances.row(row) = edges().row_values(nodes()[row]);
    for (Index at = 0; at < near.size(); ++at) lists.indices(row, at) = distinct()[near[at]];
  }
  return lists;
}

Vector NeighborGraph::masses() const { return group_sizes({nodes(), n_nodes()}); }

Gaps NeighborGraph::gaps(const Rows& rows, Index least, const Context& context) const {
  const Index size = n_nodes();
  if (!has_distances()) return {RowIds(size, -1), std::vector<char>(size), {}, {}};
  // Rows without a word or a direction are equal, but have nothing in common.
  Vector counts = masses();
  std::vector<Rows::Entry> entries;
  for (Index node = 0; node < size && rows.rows() > 0; ++node) {
    if (counts[node] == 1 || count_related(edges().row_values(node).head(1), metric()) > 0)
      continue;
    metric().view(rows).read_nonzeros(distinct()[node], entries);
    if (entries.empty()) counts[node] = 0;
  }
  return find_gaps(edges(), counts, metric(), least, context);
}

}  // namespace lowdim
