// Trustworthiness and continuity: how far down one space ranks the other's nearest neighbours.

#include <algorithm>
#include <limits>
#include <utility>

#include "base/require.hpp"
#include "base/row_ids.hpp"
#include "distance/source.hpp"
#include "quality/agreement.hpp"

namespace lowdim {
namespace {

/// A distance and a row, which settles ties.
using Ranked = std::pair<double, Index>;

/// Calls `visit(i, {distance, row})` for query i and each row other than itself.
template <class Visit>
void visit_distances(const DistanceSource& space, const RowIds& queries, const RowIds& rows,
                     const Context& context, const Visit& visit) {
  const auto n_rows = static_cast<Index>(rows.size());
  const DistanceSource::Block block = space.block(queries);
  for (Index first = 0; first < n_rows; first += space.block_rows()) {
    context.poll();
    const Matrix tile = space.between(
        block, space.block(part_of(rows, first, std::min(n_rows, first + space.block_rows()))));
    require(!tile.hasNaN(), "Neighbours cannot be ranked with unknown (NaN) distances.");
    for (Index i = 0; i < tile.rows(); ++i) {
      for (Index j = 0; j < tile.cols(); ++j) {
        if (first + j != queries[i]) visit(i, Ranked{tile(i, j), first + j});
      }
    }
  }
}

/// The k nearest rows of each query, in no order.
std::vector<std::vector<Ranked>> nearest_rows(const DistanceSource& space, const RowIds& queries,
                                              const RowIds& rows, Index k, const Context& context) {
  const Ranked farthest{std::numeric_limits<double>::infinity(), 0};
  std::vector<std::vector<Ranked>> heaps(queries.size(), std::vector<Ranked>(k, farthest));
  visit_distances(space, queries, rows, context, [&](Index i, const Ranked& candidate) {
    std::vector<Ranked>& heap = heaps[i];
    if (candidate.first >= heap.front().first) return;
    std::pop_heap(heap.begin(), heap.end());
    heap.back() = candidate;
    std::push_heap(heap.begin(), heap.end());
  });
  return heaps;
}

/// The sum of max(0, rank - k), with the ranks in `judge` of the k nearest rows in `chooser`.
double excess_rank(const DistanceSource& chooser, const DistanceSource& judge,
                   const RowIds& queries, const RowIds& rows, Index k, const Context& context) {
  std::vector<std::vector<Ranked>> chosen = nearest_rows(chooser, queries, rows, k, context);
  const auto n_queries = static_cast<Index>(queries.size());
  for (Index i = 0; i < n_queries; ++i) {
    RowIds ids;
    for (const Ranked& neighbor : chosen[i]) ids.push_back(static_cast<RowId>(neighbor.second));
    const DistanceSource::Block query = judge.block(part_of(queries, i, i + 1));
    for (Index first = 0; first < k; first += judge.block_rows()) {
      context.poll();
      const Matrix judged = judge.between(
          query, judge.block(part_of(ids, first, std::min(k, first + judge.block_rows()))));
      for (Index j = 0; j < judged.cols(); ++j) chosen[i][first + j].first = judged(0, j);
    }
    std::sort(chosen[i].begin(), chosen[i].end());
  }
  // ahead(i, j) counts the rows that come after neighbour j - 1 and no later than neighbour j.
  RowMajor<Index> ahead = RowMajor<Index>::Zero(n_queries, k);
  visit_distances(judge, queries, rows, context, [&](Index i, const Ranked& row) {
    if (row.first > chosen[i].back().first) return;
    const Index j = std::lower_bound(chosen[i].begin(), chosen[i].end(), row) - chosen[i].begin();
    if (j < k) ++ahead(i, j);
  });
  double excess = 0;
  for (Index i = 0; i < n_queries; ++i) {
    for (Index j = 0, rank = 0; j < k; ++j) {
      rank += ahead(i, j);
      excess += static_cast<double>(std::max<Index>(0, rank - k));
    }
  }
  return excess;
}

double rank_agreement(const Rows& input, const Rows& map, Index k, bool map_chooses,
                      const MetricOptions& options, const Context& context) {
  const RowIds sample = checked_sample(input, map, options, context);
  require(k >= 1 && 2 * k < input.rows(), "n_neighbors=", k, " must be positive and less than ",
          "half the ", input.rows(), " rows; lower n_neighbors.");
  const RowIds rows = all_rows(input.rows());
  const auto input_space = make_distances(input, options.metric, rows, context);
  const auto map_space = make_distances(map, {}, rows, context);
  const auto n_queries = static_cast<Index>(sample.size());
  const Index block = input_space->block_rows();
  Vector excess = Vector::Zero(n_queries / block + 1);
  const auto rank_block = [&](Index begin, Index end) {
    excess[begin / block] = excess_rank(
        map_chooses ? *map_space : *input_space, map_chooses ? *input_space : *map_space,
        {sample.begin() + begin, sample.begin() + end}, rows, k, context);
  };
  context.parallel_for(n_queries, block, rank_block, "ranking neighbours");
  const double worst =
      0.5 * static_cast<double>(k) * static_cast<double>(2 * map.rows() - 3 * k - 1);
  return 1 - excess.sum() / (static_cast<double>(n_queries) * worst);
}

}  // namespace

double trustworthiness(const Rows& input, const Rows& map, Index n_neighbors,
                       const MetricOptions& options, const Context& context) {
  return rank_agreement(input, map, n_neighbors, true, options, context);
}

double continuity(const Rows& input, const Rows& map, Index n_neighbors,
                  const MetricOptions& options, const Context& context) {
  return rank_agreement(input, map, n_neighbors, false, options, context);
}

}  // namespace lowdim
