// An approximate search that has shown its recall on a sample of the points.

#include <cmath>
#include <mutex>

#include "base/random.hpp"
#include "distance/metric.hpp"
#include "linalg/product.hpp"
#include "neighbors/cell_search.hpp"
#include "neighbors/plan.hpp"

namespace lowdim {
namespace {

/// Beyond this many candidates for each neighbour, the projection does not rank well enough.
constexpr Index kMostCandidates = 12;

struct Sample {
  RowIds ids;
  Neighbors truth;
};

Sample checked_sample(CellSearch& search, const Rows& points, const IndexOptions& options,
                      Index count, const Context& context) {
  const Index k = options.n_neighbors;
  const bool has_bounds = options.metric.definition().has_square_key();
  Sample sample{Random(options.seed, 1).sample(points.rows(), count), {}};
  const Rows queries = points.subset(sample.ids);
  const Index length = has_bounds ? k : k + 1;
  sample.truth = {Matrix(queries.rows(), length), RowMajor<RowId>(queries.rows(), length)};
  if (has_bounds) {
    search.set_effort({k + 1, 16, 0.5, 2 * k + 2}, context);
    search.search_points(sample.ids, sample.truth, context);
    search.correct(sample.ids, sample.truth, context);
  } else {
    make_scan(points, options.metric, context)->search(&queries, sample.truth, context);
    sample.truth = without_own(sample.truth, sample.ids);
  }
  return sample;
}

struct Trial {
  double recall = 0;
  double error = 0;
  double scanned = 0;

  double assured() const { return recall - 2 * error; }
};

/// A row as near as the last true neighbour counts as one.
Trial try_sample(const CellSearch& search, const Sample& sample, const Context& context) {
  Neighbors found = sample.truth;
  Trial trial{0, 0, search.search_points(sample.ids, found, context)};
  Eigen::ArrayXd shares(found.distances.rows());
  for (Index row = 0; row < shares.size(); ++row) {
    const double last = sample.truth.distances.row(row).maxCoeff() * (1 + 1e-9);
    shares[row] = (found.distances.row(row).array() <= last).cast<double>().mean();
  }
  trial.recall = shares.mean();
  trial.error = std::sqrt((shares - trial.recall).square().mean() / shares.size());
  return trial;
}

/// Each round halves what may be lost: to the cells, by the quantiles of what the true neighbours
/// need, or to the ranking, by more candidates. The larger loss goes first.
Trial raise_effort(CellSearch& search, const Sample& sample, bool ranks_exactly,
                   const CellPlan& plan, const Context& context) {
  std::vector<double> ranks;
  std::vector<double> reaches;
  for (const CellSearch::Need& need : search.needs(sample.ids, sample.truth, context)) {
    ranks.push_back(static_cast<double>(need.rank));
    reaches.push_back(need.reach);
  }
  std::sort(ranks.begin(), ranks.end());
  std::sort(reaches.begin(), reaches.end());
  const auto all_but = [](const std::vector<double>& values, double lost) {
    return values[static_cast<std::size_t>((1 - lost) * static_cast<double>(values.size() - 1))];
  };

  const Index wanted = sample.truth.indices.cols() + 1;
  Index n_candidates = ranks_exactly ? wanted + 1 : wanted + wanted / 2 + 4;
  double lost = (1 - plan.recall) * (ranks_exactly ? 0.8 : 0.5);
  const auto n_cells = static_cast<Index>(all_but(ranks, lost / 4)) + 2;
  for (int round = 0;; ++round) {
    // Choosing the cells anew costs as much as many trials, so it waits until it matters.
    const Index cells = lost < 0.01 ? 2 * n_cells : n_cells;
    search.set_effort({wanted, cells, all_but(reaches, lost), n_candidates}, context);
    const Trial trial = try_sample(search, sample, context);
    if (trial.assured() >= plan.recall || trial.scanned > plan.most_scanned ||
        n_candidates > kMostCandidates * wanted || round == 20) {
      return trial;
    }
    if (1 - trial.recall > 2 * lost) {
      n_candidates += n_candidates / 3 + 1;
    } else {
      lost *= 0.7;
    }
  }
}

}  // namespace

void CellSearch::correct(const RowIds& ids, Neighbors& found, const Context& context) const {
  // Float32 loses less than this share of the squared lengths, in the projection and the products.
  const float kept = 1 - 2e-7f * static_cast<float>(points_.view.cols() + 50);
  const MeasuredRows asked(points_.stored.subset(ids), points_.metric, context);
  const Projection::Projected queries = projection_.project(asked.view, context);
  const MatrixF columns = -2 * queries.rows.transpose();
  const bool is_angle = points_.metric.definition().form == MetricForm::angle;
  const Eigen::ArrayXd last = found.distances.rightCols(1);
  const Eigen::ArrayXd radii = (is_angle ? (2 * last).sqrt().eval() : last) * projection_.scale();
  const auto own_terms = [&](const MatrixF& rows) {
    return (kept * rows.rowwise().squaredNorm()).array().eval();
  };
  const Eigen::ArrayXf allowed = (1.001 * radii.square() + 1e-30).min(1e30).cast<float>() -
                                 own_terms(queries.rows) + (1 - kept) * queries.remainders.array();

  for (Index row = 0; row < last.size(); ++row) Shortlist(found, row).clear();
  std::mutex mutex;
  const auto body = [&](Index begin, Index end) {
    const MatrixF rows = projected_.size() > 0
                             ? MatrixF(projected_.middleRows(begin, end - begin))
                             : projection_.project(points_.view.slice(begin, end), context).rows;
    MatrixF products(rows.rows(), columns.cols());
    multiply(rows, columns, products);
    const Eigen::ArrayXf squares = own_terms(rows);
    PairKeys measure(asked, points_, factor_);
    std::vector<Edge> near;
    for (auto point = static_cast<RowId>(begin); point < end; ++point) {
      const auto excess = products.row(point - begin).transpose().array() - allowed;
      if (excess.minCoeff() > -squares[point - begin]) continue;
      for (RowId row = 0; row < last.size(); ++row) {
        if (excess[row] > -squares[point - begin] || point == ids[row]) continue;
        near.push_back({row, point, measure(row, point)});
      }
    }
    const std::lock_guard<std::mutex> lock(mutex);
    for (const Edge& edge : near) Shortlist(found, edge.from).offer(edge.value, edge.to);
  };
  context.parallel_for(points_.size(), 240, body, "checking the search");
  finish_lists(found, points_.metric, factor_, context);
}

Approximation make_cell_search(const Rows& points, const IndexOptions& options,
                               const CellPlan& plan, const Context& context) {
  std::optional<Sample> sample;
  const MeasuredRows measured(points, options.metric, context);
  const double factor = search_factor(points, options.metric, context);
  for (Index n_axes = plan.n_axes;; n_axes = 0) {
    Projection projection(measured.view, n_axes, plan.least_variance, options.seed, context);
    const bool is_lossy = projection.is_lossy();
    const auto search = std::make_shared<CellSearch>(measured, factor, std::move(projection),
                                                     plan.cell_size, options.seed, context);
    const bool ranks_exactly = !is_lossy && options.metric.definition().has_square_key();
    if (!sample) sample = checked_sample(*search, points, options, plan.n_checked, context);
    const Trial trial = raise_effort(*search, *sample, ranks_exactly, plan, context);
    const bool is_cheap = trial.scanned <= plan.most_scanned;
    const bool is_good = trial.assured() >= plan.recall;
    // Neighbours may differ in just the directions that the axes leave out.
    if (is_good || !is_lossy || !is_cheap) return {search, trial.recall, is_good && is_cheap};
  }
}

}  // namespace lowdim
