// An approximate search that has shown its recall on a sample of the points.

#include <cmath>
#include <map>

#include "distance/metric.hpp"
#include "neighbors/plan.hpp"
#include "neighbors/recall_sample.hpp"

namespace lowdim {
namespace {

/// Beyond this many candidates for each neighbour, the projection does not rank well enough.
constexpr Index kMostCandidates = 12;

/// A tight group of up to this many points is searched exactly.
constexpr Index kMostMeasured = 4096;

/// Raises the effort of one set of cells until the sample shows the planned recall.
class Calibration {
 public:
  Calibration(std::shared_ptr<CellSearch> cells, const RecallSample& sample, const CellPlan& plan,
              const Context& context)
      : cells_(std::move(cells)), sample_(sample), plan_(plan), context_(context) {
    if (cells_->is_rough()) remote_probes_ = 0;
    for (const CellSearch::Need& need : cells_->needs(sample.ids, sample.truth, context)) {
      ranks_.push_back(static_cast<double>(need.rank));
      reaches_.push_back(need.reach);
    }
    std::sort(ranks_.begin(), ranks_.end());
    std::sort(reaches_.begin(), reaches_.end());
  }

  /// If the planned recall would pass the budget, each query scans just its nearest cells.
  void fit_budget() {
    const Index affordable = static_cast<Index>(plan_.budget) / plan_.cell_size + 1;
    most_cells_ = 8 * affordable;
    const double allowed = plan_.budget / static_cast<double>(cells_->points().size());
    // The nearest cells are larger than most.
    if (cells_for(first_loss()) > most_cells_ || expected_scan() > allowed)
      n_probes_ = 4 * affordable / 5 + 1;
  }

  /// Where neighbours scatter over many cells, as among text vectors, a query must scan much. That
  /// is worth it unless the rows are like noise, in which a joined search must scan much too.
  void allow_for_scatter() {
    cells_->set_effort(effort(first_loss(), wanted_), context_);
    const double scanned =
        all_but(joining_probes(), 1 - plan_.recall) * static_cast<double>(plan_.cell_size);
    if (scanned > plan_.most_joined) return;
    plan_.most_scanned = 1;
    plan_.budget *= 8;
  }

  bool is_hopeless() { return plan_.budget == 0 && expected_scan() > plan_.most_scanned; }

  /// Each round lowers what may be lost: to the cells, by a longer reach, or to the ranking, by
  /// more candidates. The larger loss goes first.
  Approximation by_cells() {
    Index n_candidates = cheapest_list();
    double lost = first_loss();
    const double budget = plan_.budget / static_cast<double>(cells_->points().size());
    // Far more than the budget goes into measuring points that the projection cannot rank.
    const double most =
        budget > 0 && cells_->projection().is_lossy() ? 2 * budget : plan_.most_scanned + budget;
    // With nothing left to rank better by, a budget is kept at the cost of the recall.
    while (budget > 0 && !cells_->projection().is_lossy() &&
           most_measured_ > kMostCandidates * wanted_ &&
           try_cells(lost, n_candidates).compared > 4 * budget) {
      most_measured_ /= 2;
    }
    for (int round = 0;; ++round) {
      const SearchTrial trial = try_cells(lost, n_candidates);
      if (trial.compared > most || is_good(trial) || n_candidates > kMostCandidates * wanted_ ||
          round == 24)
        return {cells_, settle(lost, n_candidates), trial.compared <= most && is_good(trial)};
      const bool is_spent = n_probes_ > 0 || (budget > 0 && round > 0 && trial.compared > budget);
      // A far longer list shows what the cells hold.
      const bool blames_cells = ranks_exactly_ && round == 0;
      const double held = blames_cells ? trial.recall : try_cells(lost, 3 * n_candidates).recall;
      if (is_spent && trial.recall >= plan_.recall * held)
        return {cells_, settle(lost, n_candidates), true};
      if (is_spent || held - trial.recall > 1 - held) {
        n_candidates += n_candidates / 5 + 1;
      } else {
        lost *= 0.75;
      }
    }
  }

 private:
  /// The share of the points that `by_cells` would scan, from a few queries.
  double expected_scan() {
    CellSearch::Effort planned = effort(first_loss(), wanted_);
    planned.most_measured = 0;
    cells_->set_effort(planned, context_);
    RowIds few;
    for (std::size_t at = 0; at < sample_.ids.size(); at += 8) few.push_back(sample_.ids[at]);
    Neighbors found = room_for(static_cast<Index>(few.size()), wanted_ - 1);
    return cells_->search_points(few, found, context_);
  }

  bool is_good(const SearchTrial& trial) const {
    return (cells_->is_rough() ? trial.recall : trial.assured()) >= plan_.recall;
  }
  SearchTrial try_cells(double lost, Index n_candidates) {
    const auto [tried, is_new] = trials_.try_emplace({lost, n_candidates, most_measured_});
    if (!is_new) return tried->second;
    cells_->set_effort(effort(lost, n_candidates), context_);
    return tried->second = sample_.trial([&](Neighbors& found) {
      return cells_->search_points(sample_.ids, found, context_);
    });
  }

  /// In rising order.
  const std::vector<double>& joining_probes() {
    std::vector<double>& probes = joining_probes_[cells_->effort().n_cells];
    if (probes.empty()) probes = cells_->joining_probes(sample_.ids, sample_.truth, context_);
    std::sort(probes.begin(), probes.end());
    return probes;
  }

  /// Keeps this effort, and returns its recall. A joined search gets the probes with which it finds
  /// as many neighbours as the queries do, unless it would then scan more.
  double settle(double lost, Index n_candidates) {
    const SearchTrial trial = try_cells(lost, n_candidates);
    const double held = try_cells(lost, 3 * n_candidates).recall;
    CellSearch::Effort chosen = effort(lost, n_candidates);
    cells_->set_effort(chosen, context_);
    double n_probes = all_but(joining_probes(), 1 - held);
    // A graph that is short of its recall takes what the joined search can add cheaply.
    if (cells_->is_rough()) n_probes = std::max(n_probes, 0.4 * static_cast<double>(n_probes_));
    if (n_probes <= trial.compared * static_cast<double>(cells_->n_cells()))
      chosen.n_joined = n_probes + 1e-6;
    cells_->set_effort(chosen, context_);
    return trial.recall;
  }

  /// A list that ends within a group of near copies makes its query measure all the points around.
  /// Where that is common, longer lists cost less.
  Index cheapest_list() {
    const Index usual = wanted_ + (ranks_exactly_ ? wanted_ / 16 + 2 : wanted_ / 6 + 4);
    const auto cost_of_list = [&](Index length) {
      return static_cast<double>(CellSearch::kMeasuringCost * length) /
             static_cast<double>(cells_->points().size());
    };
    const double scanned = expected_scan();
    const SearchTrial first = try_cells(first_loss(), usual);
    std::pair best{first.compared + cost_of_list(usual), usual};
    for (Index length = usual + usual / 2;
         length <= kMostCandidates * wanted_ && 1.5 * scanned + cost_of_list(length) < best.first;
         length += length / 2) {
      const SearchTrial trial = try_cells(first_loss(), length);
      if (trial.recall >= first.assured())
        best = std::min(best, {trial.compared + cost_of_list(length), length});
    }
    return best.second;
  }

  double first_loss() const { return (1 - plan_.recall) * (ranks_exactly_ ? 0.9 : 0.5); }

  static double all_but(const std::vector<double>& values, double lost) {
    return values[static_cast<std::size_t>((1 - lost) * static_cast<double>(values.size() - 1))];
  }
  Index cells_for(double lost) const { return static_cast<Index>(all_but(ranks_, lost)) + 2; }

  CellSearch::Effort effort(double lost, Index n_candidates) const {
    // Choosing the cells anew costs as much as many trials, so it waits until it matters.
    const Index n_cells = cells_for(first_loss() / 4) * (lost < 0.01 ? 2 : 1);
    return {wanted_,
            std::min(n_cells, most_cells_),
            n_probes_ > 0 ? 0 : all_but(reaches_, lost),
            n_candidates,
            n_probes_,
            remote_probes_,
            most_measured_};
  }

  std::shared_ptr<CellSearch> cells_;
  const RecallSample& sample_;
  CellPlan plan_;
  const Context& context_;
  Index wanted_ = sample_.truth.indices.cols() + 1;
  bool ranks_exactly_ =
      !cells_->projection().is_lossy() && cells_->points().metric.definition().has_square_key();
  Index most_cells_ = cells_->n_cells();
  Index most_measured_ = kMostMeasured;
  Index n_probes_ = 0;  ///< If positive, these take the place of the reach.
  Index remote_probes_ = std::max<Index>(128, 4 * static_cast<Index>(std::sqrt(most_cells_)));
  // What it takes to reach the cells of the sample's true neighbours, in rising order.
  std::vector<double> ranks_;
  std::vector<double> reaches_;
  std::map<std::tuple<double, Index, Index>, SearchTrial> trials_;
  std::map<Index, std::vector<double>> joining_probes_;  ///< By the cells to choose from.
};

}  // namespace

SearchMethod load_cell_search(const Rows& points, const IndexOptions& options, Archive& archive,
                              const Context& context) {
  return std::make_shared<CellSearch>(MeasuredRows(points, options.metric, context),
                                      options.is_bounded, archive);
}

Approximation make_cell_search(const Rows& points, const IndexOptions& options,
                               const CellPlan& plan, const Context& context) {
  const MeasuredRows measured(points, options.metric, context);
  const double factor = search_factor(points, options.metric, context);
  std::optional<RecallSample> sample;
  for (Index n_axes = plan.n_axes;; n_axes = 0) {
    CellSpace space(measured.view, n_axes, plan.least_variance, options.seed, context);
    const CellPlan sized = for_width(plan, space.width(), points.rows());
    const auto cells =
        std::make_shared<CellSearch>(measured, options.is_bounded, factor, std::move(space),
                                     sized.cell_size, options.seed, context);
    if (!sample) sample.emplace(*cells, plan.n_checked, options.n_neighbors, options.seed, context);
    Calibration calibration(cells, *sample, sized, context);
    if (plan.most_joined > 0) calibration.allow_for_scatter();
    if (plan.budget > 0) calibration.fit_budget();
    Approximation found = calibration.by_cells();
    found.sample = std::make_shared<RecallSample>(*sample);
    // Neighbours may differ in just the directions that the axes leave out.
    if (found.is_worthwhile || !cells->projection().is_lossy() || calibration.is_hopeless())
      return found;
  }
}

}  // namespace lowdim
