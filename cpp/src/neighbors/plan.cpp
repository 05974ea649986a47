#include "neighbors/plan.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "distance/metric.hpp"
#include "linalg/principal_axes.hpp"

namespace lowdim {
namespace {

/// Enough rows to tell a density or a spectrum to about 10%.
constexpr Index kFactRows = 256;
/// Up to here, matrix products over all pairs take as long as making and checking the cells.
constexpr Index kMostExactRows = 12'000;
/// Beyond this many rows, no search compares all pairs unless it is asked to.
constexpr Index kMostQuadraticRows = 100'000;
/// Below this recall a map starts to lose.
constexpr double kMapRecall = 0.75;
/// A few cells cannot save anything.
constexpr Index kLeastCellRows = 512;

void count_values(const Rows& sample, PointFacts& facts) {
  RowIds columns;
  std::vector<Rows::Entry> entries;
  for (Index row = 0; row < sample.rows(); ++row) {
    sample.read_nonzeros(row, entries);
    for (const Rows::Entry& entry : entries) columns.push_back(entry.column);
  }
  std::sort(columns.begin(), columns.end());
  double pairs = 0;
  for (std::size_t at = 1, run = 0; at < columns.size(); ++at) {
    run = columns[at] == columns[at - 1] ? run + 1 : 0;
    pairs += static_cast<double>(2 * run);
  }
  facts.n_values = static_cast<double>(columns.size()) / static_cast<double>(sample.rows());
  facts.overlap =
      pairs / static_cast<double>(std::max<Index>(1, sample.rows() * (sample.rows() - 1)));
}

ExactSearch plan_exact(const PointFacts& facts, const IndexOptions& options) {
  const bool by_products = options.metric.definition().has_square_key();
  if (by_products && options.search == NeighborSearch::tree) return ExactSearch::tree;
  if (by_products && options.search == NeighborSearch::tiles) return ExactSearch::tiles;
  if (by_products && facts.n_cols <= kWidestTree) return ExactSearch::tree;
  // In the time of one shared value of an inverted index, a matrix product gets through about 100
  // columns, and the other kernels through 20. A pair costs it one more.
  const double break_even = (by_products ? 100 : 20) * (facts.overlap + 1);
  if ((facts.is_sparse || !by_products) && static_cast<double>(facts.n_cols) > break_even) {
    return ExactSearch::inverted;
  }
  return by_products ? ExactSearch::tiles : ExactSearch::scan;
}

bool wants_cells(const PointFacts& facts, const IndexOptions& options) {
  const ExactSearch exact = plan_exact(facts, options);
  const Index least = std::max(kLeastCellRows, 16 * options.n_neighbors);
  if (options.exact == Exactness::always || exact == ExactSearch::inverted || facts.n_rows < least)
    return false;
  // Among many rows that fill 8 columns, a tree takes six times as long as the cells.
  if (exact == ExactSearch::tree) {
    return options.is_bounded && facts.n_rows > kMostQuadraticRows &&
           facts.n_cols > kWidestTree / 2;
  }
  if (options.exact == Exactness::never) return true;
  // The other kernels take several times as long over a pair, and nothing prunes them.
  if (exact == ExactSearch::scan) return 3 * facts.n_rows > kMostExactRows;
  return facts.n_rows > kMostExactRows && facts.leading_variance < 0.999;
}

}  // namespace

PointFacts point_facts(const Rows& points, const IndexOptions& options, const Context& context) {
  PointFacts facts{points.rows(), points.cols(), points.is_sparse()};
  const RowIds ids = Random(0).sample(points.rows(), kFactRows);
  if (facts.is_sparse || !options.metric.definition().has_square_key()) {
    count_values(points.subset(ids), facts);
  }
  if (options.exact == Exactness::automatic && wants_cells(facts, options)) {
    const Matrix sample = bounded_sample(options.metric.view(points), ids).rows;
    const double total = sample.squaredNorm() / static_cast<double>(sample.rows());
    if (total == 0) return facts;
    facts.leading_variance = principal_axes(sample, kWidestTree, context, 1).values.sum() / total;
  }
  return facts;
}

IndexPlan plan_index(const PointFacts& facts, const IndexOptions& options) {
  IndexPlan plan{plan_exact(facts, options)};
  const bool is_many = facts.n_rows > kMostQuadraticRows;
  if (options.exact != Exactness::never && !is_many)
    plan.least_recall = options.is_bounded ? kMapRecall : HUGE_VAL;
  // The recall of one row varies by about 0.06, so that of 256 is good to 0.004.
  const Index n_checked = options.is_bounded ? 128 : 256;
  const double recall = options.is_bounded ? std::min(options.recall, 0.935) : options.recall;
  // The rows that a query may meet. The fewer give `kMapRecall` among sentence vectors.
  const double budget =
      (options.is_bounded ? 128 : 1024) * std::max<double>(options.n_neighbors, 30);
  const Index most_exact = options.is_bounded ? kMostExactRows : kMostQuadraticRows;
  if (plan.exact == ExactSearch::inverted && options.exact != Exactness::always &&
      facts.n_rows > std::max(most_exact, 16 * options.n_neighbors)) {
    // One value tells less of a long row.
    const auto most = static_cast<Index>(budget * std::max(1.0, facts.n_values / 16));
    plan.postings = {n_checked, recall, most / 8, most};
  }
  if (!wants_cells(facts, options)) return plan;
  CellPlan& cells = plan.cells.emplace();
  // Smaller cells scan fewer points, and cost more to choose among and to fill the kernel with.
  const auto n_rows = static_cast<double>(facts.n_rows);
  cells.cell_size = static_cast<Index>(std::min(n_rows / 16, 8 * std::pow(n_rows, 0.25)));
  // On images and sentence vectors, this many axes rank a row's neighbours among its first few
  // dozen candidates. The ranking pays only if it saves a good part of the columns.
  cells.n_axes = facts.n_cols > 192 ? 128 : 0;
  // A graph settles for less, and can do with axes that rank less well.
  cells.least_variance = options.is_bounded ? 0.7 : 0.85;
  cells.n_checked = n_checked;
  cells.recall = recall;
  // The exact search takes each pair once, and the cells would take it twice.
  cells.most_scanned = options.exact == Exactness::never ? 1 : 0.4;
  if (options.is_bounded || is_many) cells.budget = budget;
  if (!options.is_bounded) cells.most_joined = std::min(0.3 * n_rows, budget);
  return plan;
}

CellPlan for_width(CellPlan plan, Index width, Index n_rows) {
  plan.cell_size = std::min(n_rows / 16, plan.cell_size * std::clamp<Index>(width, 192, 384) / 192);
  return plan;
}

}  // namespace lowdim
