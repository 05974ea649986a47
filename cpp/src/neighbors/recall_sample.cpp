#include "neighbors/recall_sample.hpp"

#include <cmath>
#include <mutex>

#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "distance/metric.hpp"
#include "distance/rough_keys.hpp"
#include "linalg/product.hpp"

namespace lowdim {
namespace {

/// Turns the lists that a search has found for the points `ids` into the true ones. The metric must
/// have a square key: projected distances are then lower bounds, which rule out most points.
void correct_lists(const CellSearch& search, const RowIds& ids, Neighbors& found,
                   const Context& context) {
  const MeasuredRows& points = search.points();
  // Float32 loses less than this share of the squared lengths, in the projection and the products.
  const float lost = 2e-7f * static_cast<float>(points.view.cols() + 50);
  const MeasuredRows asked(points.stored.subset(ids), points.metric, context);
  const CellSpace::Projected queries = search.projection().project(asked.view, context);
  const MatrixF columns = -2 * queries.rows.transpose();
  const bool is_angle = points.metric.definition().form == MetricForm::angle;
  const Eigen::ArrayXd last = found.distances.rightCols(1);
  const Eigen::ArrayXd lengths = is_angle ? (2 * last).sqrt().eval() : last;
  const Eigen::ArrayXd radii = lengths * search.projection().scale();
  const Eigen::ArrayXd most_keys = 1.001 * (lengths * search.factor()).square();
  const RowIds every_query = all_rows(last.size());
  const auto squares_of = [&](const MatrixF& rows) -> Eigen::ArrayXf {
    return (1 - lost) * rows.rowwise().squaredNorm();
  };
  const Eigen::ArrayXf allowed = (1.001 * radii.square() + 1e-30).min(1e30).cast<float>() -
                                 squares_of(queries.rows) + lost * queries.remainders.array();

  for (Index row = 0; row < last.size(); ++row) Shortlist(found, row).clear();
  std::mutex mutex;
  const auto body = [&](Index begin, Index end) {
    const MatrixF rows = search.projected_points(begin, end, context);
    MatrixF products(rows.rows(), columns.cols());
    multiply(rows, columns, products);
    const Eigen::ArrayXf squares = squares_of(rows);
    PairKeys measure(asked, points, search.factor());
    RoughKeys rough(asked, points, search.factor());
    rough.ask(every_query);
    RowIds open;
    std::vector<double> keys(ids.size());
    std::vector<Edge> near;
    for (auto point = static_cast<RowId>(begin); point < end; ++point) {
      const auto excess = products.row(point - begin).transpose().array() - allowed;
      if (excess.minCoeff() > -squares[point - begin]) continue;
      open.clear();
      for (RowId row = 0; row < last.size(); ++row) {
        if (excess[row] <= -squares[point - begin] && point != ids[row]) open.push_back(row);
      }
      rough.of_many(open, point, keys.data());
      for (std::size_t at = 0; at < open.size(); ++at) {
        if (keys[at] <= most_keys[open[at]])
          near.push_back({open[at], point, measure(open[at], point)});
      }
    }
    const std::lock_guard<std::mutex> lock(mutex);
    for (const Edge& edge : near) Shortlist(found, edge.from).offer(edge.value, edge.to);
  };
  context.parallel_for(points.size(), 960, body, "checking the search");
  finish_lists(found, points.metric, search.factor(), context);
}

}  // namespace

RecallSample::RecallSample(CellSearch& search, Index count, Index n_neighbors, std::uint64_t seed,
                           const Context& context)
    : ids(Random(seed, 1).sample(search.points().size(), count)) {
  const MeasuredRows& points = search.points();
  const Rows queries = points.stored.subset(ids);
  if (points.metric.definition().has_square_key()) {
    truth = room_for(queries.rows(), n_neighbors);
    search.set_effort({n_neighbors + 1, 48, 0, n_neighbors + 10, 6}, context);
    search.search_points(ids, truth, context);
    correct_lists(search, ids, truth, context);
  } else {
    truth = room_for(queries.rows(), n_neighbors + 1);
    make_scan(points.stored, points.metric, context)->search(&queries, truth, context);
    truth = without_own(truth, ids);
  }
}

SearchTrial RecallSample::trial(const std::function<double(Neighbors&)>& search) const {
  Neighbors found = truth;
  SearchTrial result{0, 0, search(found)};
  Eigen::ArrayXd shares(found.distances.rows());
  for (Index row = 0; row < shares.size(); ++row) {
    // Both lists rise, so each true distance is matched with the next found one that equals it.
    Index n_matched = 0;
    for (const double distance : truth.distances.row(row))
      n_matched += found.distances(row, n_matched) <= distance * (1 + 1e-5) ? 1 : 0;
    shares[row] = static_cast<double>(n_matched) / static_cast<double>(found.distances.cols());
  }
  result.recall = shares.mean();
  result.error = std::sqrt((shares - result.recall).square().mean() / shares.size());
  return result;
}

}  // namespace lowdim
