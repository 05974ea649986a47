#include "neighbors/method.hpp"

#include "base/magnitude.hpp"
#include "base/require.hpp"
#include "distance/metric.hpp"

namespace lowdim {

double search_factor(const Rows& points, Metric metric, const Context& context) {
  const Metric::Definition& definition = metric.definition();
  return definition.has_square_key() && !definition.view ? unit_factor(points, context) : 1;
}

void finish_lists(Neighbors& found, Metric metric, double factor, const Context& context) {
  const Index count = found.indices.cols();
  context.parallel_for(found.indices.rows(), rows_per_chunk(count), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) Shortlist(found, row).finish();
    auto part = found.distances.middleRows(begin, end - begin);
    metric.definition().to_distances(part, factor);
    require(part.maxCoeff() <= std::numeric_limits<double>::max(),
            metric.is_precomputed()
                ? message("An item has fewer than ", count, " known distances; lower n_neighbors.")
            : metric.name() == std::string_view("braycurtis")
                ? "A Bray-Curtis distance is infinite: remove negative values, or rescale the data."
                : "The distances between rows overflow float64; rescale the data.");
  });
}

void require_square_table(const Rows& rows, Metric metric) {
  require(!metric.is_precomputed() || rows.rows() == rows.cols(),
          "Precomputed distances must be square, got ", rows.rows(), " rows and ", rows.cols(),
          " columns.");
}

Neighbors by_row_numbers(Neighbors lists, const RowIds& ids) {
  lists.indices = lists.indices.unaryExpr([&](RowId node) { return ids[node]; });
  return lists;
}

Neighbors by_node_numbers(Neighbors lists, const RowIds& ids) {
  require(lists.indices.cols() > 0 && lists.distances.rows() == lists.indices.rows() &&
              lists.distances.cols() == lists.indices.cols(),
          "Each neighbour must have a distance.");
  const bool are_all = ids.back() + 1 == static_cast<RowId>(ids.size());
  lists.indices = lists.indices.unaryExpr([&](RowId row) {
    require(row >= 0 && row <= ids.back(), "Row ", row, " is none of the distinct fitted rows.");
    return are_all
               ? row
               : static_cast<RowId>(std::lower_bound(ids.begin(), ids.end(), row) - ids.begin());
  });
  return lists;
}

Adjacency as_graph(const Neighbors& lists) {
  Adjacency graph{std::vector<Index>(lists.indices.rows() + 1),
                  {lists.indices.data(), lists.indices.data() + lists.indices.size()},
                  {lists.distances.data(), lists.distances.data() + lists.distances.size()}};
  for (Index row = 0; row <= graph.size(); ++row) graph.offsets[row] = row * lists.indices.cols();
  return graph;
}

Neighbors without_own(const Neighbors& found, const RowIds& own) {
  const Index count = found.indices.cols() - 1;
  Neighbors others{found.distances.leftCols(count), found.indices.leftCols(count)};
  for (Index row = 0; row < found.indices.rows(); ++row) {
    const RowId* ids = &found.indices(row, 0);
    for (Index at = std::find(ids, ids + count, own[row]) - ids; at < count; ++at) {
      others.indices(row, at) = ids[at + 1];
      others.distances(row, at) = found.distances(row, at + 1);
    }
  }
  return others;
}

}  // namespace lowdim
