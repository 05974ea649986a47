#include "base/magnitude.hpp"
#include "base/require.hpp"
#include "neighbors/method.hpp"

namespace lowdim {
namespace {

constexpr Index kWidestTree = 8;

Neighbors run_search(const NeighborIndex::Method& method, const Rows* queries, Index n_queries,
                     Index n_neighbors, const Context& context) {
  Neighbors found{Matrix(n_queries, n_neighbors), RowMajor<RowId>(n_queries, n_neighbors)};
  method.search(queries, found, context);
  const double undo = 1 / method.factor();
  context.parallel_for(n_queries, rows_per_chunk(n_neighbors), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) Shortlist(found, row).finish();
    auto part = found.distances.middleRows(begin, end - begin);
    part = part.cwiseSqrt() * undo;
    require(part.maxCoeff() <= std::numeric_limits<double>::max(),
            "The distances between rows overflow float64; rescale the data.");
  });
  return found;
}

}  // namespace

NeighborIndex::NeighborIndex(const Rows& points, const Context& context, NeighborSearch search)
    : points_(points) {
  require(points.rows() > 0 && points.cols() > 0, "There are no points to search.");
  const double factor = unit_factor(points, context);
  const bool tree = search == NeighborSearch::tree ||
                    (search == NeighborSearch::automatic && points.cols() <= kWidestTree);
  method_ = (tree ? make_kd_tree : make_tile_search)(points, factor, context);
}

Neighbors NeighborIndex::search(const Rows& queries, Index n_neighbors,
                                const Context& context) const {
  require(queries.cols() == points_.cols(), "The queries have ", queries.cols(),
          " columns, but the points have ", points_.cols(), ".");
  require(n_neighbors >= 1 && n_neighbors <= points_.rows(), "n_neighbors=", n_neighbors,
          " must be from 1 to the number of rows, ", points_.rows(), ".");
  return run_search(*method_, &queries, queries.rows(), n_neighbors, context);
}

Neighbors NeighborIndex::search_self(Index n_neighbors, const Context& context) const {
  require(n_neighbors >= 1, "n_neighbors must be at least 1, got ", n_neighbors, ".");
  require(n_neighbors < points_.rows(), "n_neighbors=", n_neighbors, " needs at least ",
          n_neighbors + 1, " rows, got ", points_.rows(), "; lower n_neighbors.");
  return run_search(*method_, nullptr, points_.rows(), n_neighbors, context);
}

}  // namespace lowdim
