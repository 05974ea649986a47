// An approximate search that has shown its recall on a sample of the points.

#include <cmath>

#include "base/random.hpp"
#include "distance/metric.hpp"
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

Sample checked_sample(const Rows& points, const IndexOptions& options, Index count,
                      const Context& context) {
  const Index k = options.n_neighbors;
  Sample sample{Random(options.seed, 1).sample(points.rows(), count), {}};
  const Rows queries = points.subset(sample.ids);
  Neighbors all{Matrix(queries.rows(), k + 1), RowMajor<RowId>(queries.rows(), k + 1)};
  make_scan(points, options.metric, context)->search(&queries, all, context);
  sample.truth = without_own(all, sample.ids);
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

Approximation make_cell_search(const Rows& points, const IndexOptions& options,
                               const CellPlan& plan, const Context& context) {
  const Sample sample = checked_sample(points, options, plan.n_checked, context);
  const MeasuredRows measured(points, options.metric, context);
  const double factor = search_factor(points, options.metric, context);
  for (Index n_axes = plan.n_axes;; n_axes = 0) {
    Projection projection(measured.view, n_axes, plan.least_variance, options.seed, context);
    const bool is_lossy = projection.is_lossy();
    const auto search = std::make_shared<CellSearch>(measured, factor, std::move(projection),
                                                     plan.cell_size, options.seed, context);
    const bool ranks_exactly = !is_lossy && options.metric.definition().has_square_key();
    const Trial trial = raise_effort(*search, sample, ranks_exactly, plan, context);
    const bool is_cheap = trial.scanned <= plan.most_scanned;
    const bool is_good = trial.assured() >= plan.recall;
    // Neighbours may differ in just the directions that the axes leave out.
    if (is_good || !is_lossy || !is_cheap) return {search, trial.recall, is_good && is_cheap};
  }
}

}  // namespace lowdim
