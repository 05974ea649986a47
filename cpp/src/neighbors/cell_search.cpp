#include "neighbors/cell_search.hpp"

#include <array>
#include <atomic>
#include <cmath>

#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "distance/metric.hpp"
#include "neighbors/cell_join.hpp"
#include "neighbors/reranking.hpp"

namespace lowdim {
namespace {

/// The queries of one task, whose candidate lists stay in the second cache level.
constexpr Index kLongestRun = 384;
/// A joined search holds the lists of all points at once.
constexpr Index kLongestJoined = 128;

/// The projected values that are held at once, which take 128 MB.
constexpr Index kMostProjected = Index{1} << 25;
/// Keys are too alike to rank if they differ by less than these shares of the query's squared
/// distance from its centroid, which the rounding blurs, and of what the projection leaves out.
constexpr float kRoundingBlur = 0.008f;
constexpr float kProjectionBlur = 0.02f;
/// And by less than this share of its squared length, which single precision blurs.
constexpr float kFloatBlur = 1e-11f;

/// The rows `ids`, from `all` unless that is empty.
CellSpace::Projected projected_rows(const CellSpace& space, const Rows& rows,
                                    const CellSpace::Projected& all, const RowIds& ids) {
  if (all.rows.size() == 0) return space.project(rows.subset(ids), Context());
  return {all.rows(ids, Eigen::indexing::all), all.remainders(ids)};
}

}  // namespace

struct CellSearch::Run {
  RowIds ids;
  CellSpace::Projected projected;
  const RowIds& cells;  ///< Their own first.
  const Effort& effort;
  Candidates& candidates;
  Index first_list = 0;
};

CellSearch::Effort CellSearch::Effort::scaled(double factor) const {
  const auto times = [&](Index count) {
    return static_cast<Index>(std::ceil(factor * static_cast<double>(count)));
  };
  return {wanted,
          times(n_cells),
          1 - (1 - reach) * std::pow(factor, -0.25),
          times(n_candidates),
          times(n_probes),
          times(n_remote_probes),
          most_measured,
          factor * n_joined};
}

CellSearch::CellSearch(MeasuredRows points, bool is_rough, double factor, CellSpace projection,
                       Index cell_size, std::uint64_t seed, const Context& context)
    : points_(std::move(points)),
      is_rough_(is_rough),
      factor_(factor),
      projection_(std::move(projection)) {
  divide(cell_size, seed, context);
  store_ = CellStore(partition_.centroids(), homes_, projector(), context);
}

CellStore::Project CellSearch::projector() const {
  return [this](const RowIds& ids) {
    return projected_rows(projection_, points_.view, projected_, ids);
  };
}

void CellSearch::divide(Index cell_size, std::uint64_t seed, const Context& context) {
  const Index count = points_.size();
  const Index at_once = std::max(kMostProjected / projection_.width(), 24 * count / cell_size);
  if (count <= at_once) {
    projected_ = projection_.project(points_.view, context);
    partition_ = CellPartition(projected_.rows, cell_size, seed, homes_, context);
    return;
  }
  const RowIds sample = Random(seed, 2).sample(count, at_once);
  partition_ = CellPartition(projection_.project(points_.view.subset(sample), context).rows,
                             cell_size * at_once / count, seed, homes_, context);
  homes_.clear();
  for (Index first = 0; first < count; first += at_once) {
    context.report("dividing the rows", first, count);
    const Rows some = points_.view.slice(first, std::min(first + at_once, count));
    const RowIds homes = partition_.homes(projection_.project(some, context).rows, context);
    homes_.insert(homes_.end(), homes.begin(), homes.end());
  }
}

CellSearch::CellSearch(MeasuredRows points, bool is_rough, Archive& archive)
    : points_(std::move(points)), is_rough_(is_rough) {
  pass_through(archive);
  projection_.check(points_.view.cols());
  partition_.check(projection_.width());
  partition_.check_lists(to_try_);
  store_.check(points_.size(), partition_.centroids());
  const auto is_count = [&](Index count) { return count >= 0 && count <= 64 * points_.size(); };
  Archive::expect(count_of(homes_) == points_.size() && are_below(homes_, n_cells()) &&
                  effort_.wanted > 0 && effort_.n_cells > 0 && is_count(effort_.n_cells) &&
                  effort_.n_candidates >= effort_.wanted && is_count(effort_.n_candidates) &&
                  is_count(effort_.n_probes) && is_count(effort_.n_remote_probes) &&
                  effort_.n_joined >= 0 && effort_.n_joined <= static_cast<double>(n_cells()));
}

void CellSearch::pass_through(Archive& archive) {
  archive(factor_, projection_, homes_, partition_, store_, effort_, to_try_);
}

void CellSearch::save(Archive& archive) const {
  // An archive that writes changes nothing.
  const_cast<CellSearch*>(this)->pass_through(archive);
}

void CellSearch::set_effort(const Effort& effort, const Context& context) {
  if (effort.n_cells != effort_.n_cells || effort.wanted != effort_.wanted) {
    to_try_.resize(n_cells());
    context.parallel_for(n_cells(), 16, [&](Index begin, Index end) {
      for (auto cell = static_cast<RowId>(begin); cell < end; ++cell)
        to_try_[cell] = cells_holding(partition_, store_, cell, effort.n_cells, effort.wanted);
    });
  }
  effort_ = effort;
}

std::vector<CellSearch::Need> CellSearch::needs(const RowIds& ids, const Neighbors& truth,
                                                const Context& context) const {
  const Index k = truth.indices.cols();
  const MatrixF& centroids = partition_.centroids();
  std::vector<Need> all(ids.size() * k);
  context.parallel_for(truth.indices.rows(), 1, [&](Index at, Index) {
    RowIds rows(&truth.indices(at, 0), &truth.indices(at, 0) + k);
    rows.push_back(ids[at]);
    const CellSpace::Projected near = projection_.project(points_.view.subset(rows), context);
    const auto query = near.rows.row(k);
    const float radius = std::sqrt(
        ((near.rows.rowwise() - query).rowwise().squaredNorm() + kRemainderShare * near.remainders)
            .maxCoeff());
    const auto home = centroids.row(homes_[ids[at]]);
    const Eigen::ArrayXf apart = (centroids.rowwise() - home).rowwise().norm();
    for (Index j = 0; j < k; ++j) {
      const RowId cell = homes_[rows[j]];
      const float excess =
          (query - centroids.row(cell)).squaredNorm() - (query - home).squaredNorm();
      all[at * k + j] = {(apart < apart[cell]).count(),
                         excess > 0 ? std::min(1.0f, excess / (2 * apart[cell]) / radius) : 0};
    }
  });
  return all;
}

std::vector<double> CellSearch::joining_probes(const RowIds& ids, const Neighbors& truth,
                                               const Context& context) const {
  const Index k = truth.indices.cols();
  const MatrixF& centroids = partition_.centroids();
  std::vector<double> all(ids.size() * k);
  context.parallel_for(truth.indices.rows(), 1, [&](Index at, Index) {
    RowIds rows(&truth.indices(at, 0), &truth.indices(at, 0) + k);
    rows.push_back(ids[at]);
    const LocalCentroids local(centroids.row(homes_[ids[at]]), centroids, all_rows(n_cells()));
    const MatrixF excess = local.excess(projector()(rows).rows, all_rows(k + 1));
    const auto rank = [&](Index from, Index to) {
      const RowIds& cells = to_try_[homes_[rows[from]]];
      const RowId cell = homes_[rows[to]];
      if (cell == cells[0]) return 0.0;
      if (std::find(cells.begin(), cells.end(), cell) == cells.end()) return HUGE_VAL;
      return probes_for_rank(cells[0],
                             (excess.row(from)(cells).array() <= excess(from, cell)).count() - 1);
    };
    for (Index j = 0; j < k; ++j) all[at * k + j] = std::min(rank(k, j), rank(j, k));
  });
  return all;
}

Index CellSearch::measure_cells(const Queries& queries, RowId query, const RowIds& cells,
                                Index most, Neighbors& found) const {
  Shortlist best(found, query);
  const RowIds listed(found.indices.row(query).begin(), found.indices.row(query).end());
  PairKeys measure(queries.rows, points_, factor_);
  Index count = 0;
  for (const RowId cell : cells) {
    for (const RowId point : store_.members(cell).head(most - count)) {
      ++count;
      if (!queries.own.empty() && point == queries.own[query]) continue;
      const double key = measure(query, point);
      if (best.admits(key, point) && std::count(listed.begin(), listed.end(), point) == 0)
        best.offer(key, point);
    }
  }
  return kMeasuringCost * count;
}

Index CellSearch::scan_cells(const Run& run) const {
  const MatrixF& centroids = partition_.centroids();
  const MatrixF& rows = run.projected.rows;
  const LocalCentroids local(centroids.row(run.cells[0]), centroids, run.cells);
  const Eigen::MatrixXf excess = local.excess(rows, all_rows(rows.rows()));
  CellQueries queries(store_, centroids, run.cells[0], rows, run.candidates.lists());
  // The border with a cell at distance d is excess / d away, and a key is half a squared distance.
  const Eigen::ArrayXf allowed =
      static_cast<float>(2 * run.effort.reach) * local.half_norms().array().sqrt() + 1e-30f;
  Eigen::VectorXf radii = Eigen::VectorXf::Constant(rows.rows(), HUGE_VALF);
  const Eigen::VectorXf probed = lowest_of_rows(excess, run.effort.n_probes);
  RowIds chosen(run.ids.size());
  std::vector<float> chosen_excess(chosen.size());
  Index cost = 0;
  for (Index at = 0; at < excess.cols(); ++at) {
    const auto margins = (allowed[at] * radii).cwiseMax(probed) - excess.col(at);
    if (margins.maxCoeff() < 0) continue;
    Index count = 0;
    for (RowId row = 0; row < rows.rows(); ++row) {
      chosen[count] = row;
      chosen_excess[count] = excess(row, at);
      count += Index{margins[row] >= 0};
    }
    cost += queries.scan(run.cells[at], part_of(chosen, 0, count), chosen_excess.data());
    for (const RowId row : part_of(chosen, 0, count))
      radii[row] = std::sqrt(std::abs(run.candidates.key(row, run.effort.wanted - 1)));
  }
  return cost;
}

Index CellSearch::measure_best(const Queries& queries, const Run& run, Neighbors& found) const {
  const Effort& effort = run.effort;
  RowMajor<RowId> best(count_of(run.ids), effort.n_candidates);
  for (Index row = 0; row < best.rows(); ++row) {
    for (Index rank = 0; rank < best.cols(); ++rank)
      best(row, rank) = run.candidates.id(run.first_list + row, rank);
  }
  rerank({queries.rows, queries.own, points_, factor_, is_rough_}, run.ids, std::move(best), found);

  const MatrixF& centroids = partition_.centroids();
  std::optional<LocalCentroids> local;
  Index cost = 0;
  for (RowId row = 0; row < count_of(run.ids) && effort.most_measured > 0; ++row) {
    const auto query = run.projected.rows.row(row);
    const float blur = kRoundingBlur * (query - centroids.row(run.cells[0])).squaredNorm() +
                       kProjectionBlur * run.projected.remainders[row] +
                       kFloatBlur * query.squaredNorm();
    const float last = run.candidates.key(run.first_list + row, effort.n_candidates - 1);
    const bool is_ranked =
        !(last - run.candidates.key(run.first_list + row, effort.wanted / 2) <= blur);
    if (is_ranked || Shortlist(found, run.ids[row]).worst() == 0) continue;
    if (!local) local.emplace(centroids.row(run.cells[0]), centroids, run.cells);
    const MatrixF excess = local->excess(run.projected.rows, {&row, &row + 1});
    const float radius = std::sqrt(std::abs(last) + blur);
    RowIds near;
    for (Index at = 0; at < excess.cols(); ++at) {
      if (excess(at) <= 2 * std::sqrt(local->half_norms()[at]) * radius)
        near.push_back(run.cells[at]);
    }
    cost += measure_cells(queries, run.ids[row], near, effort.most_measured, found);
  }
  return cost;
}

CellSearch::Effort CellSearch::effort_for(Index wanted) const {
  if (wanted <= effort_.wanted) return effort_;
  // Longer lists than were planned for get more effort in proportion.
  Effort effort = effort_.scaled(static_cast<double>(wanted) / static_cast<double>(effort_.wanted));
  effort.wanted = wanted;
  effort.n_candidates = std::max(effort.n_candidates, wanted);
  return effort;
}

void CellSearch::search_joined(Neighbors& found, const Context& context) const {
  const Effort effort = effort_for(found.indices.cols() + 1);
  Candidates candidates = joined_cells(partition_, store_, projector(), effort.n_cells,
                                       effort.n_joined, effort.n_candidates, context);
  const RowIds own = all_rows(points_.size());
  const auto body = [&](Index at, Index) {
    const auto cell = static_cast<RowId>(at);
    const IdRange members = store_.members(cell);
    for (Index first = 0; first < members.size(); first += kLongestRun) {
      const RowIds ids(members.first + first, members.head(first + kLongestRun).last);
      measure_best({points_, projected_, homes_, own},
                   {ids, projector()(ids), to_try_[cell], effort, candidates,
                    store_.first_slot(cell) + first},
                   found);
    }
  };
  context.parallel_for(n_cells(), 1, body, "neighbours");
  finish_lists(found, points_.metric, factor_, context);
}

double CellSearch::search_queries(const Queries& queries, Neighbors& found,
                                  const Context& context) const {
  const Runs runs(queries.homes, kLongestRun);
  const Effort usual = effort_for(found.indices.cols() + Index{!queries.own.empty()});
  Effort thorough = usual;
  thorough.n_probes = std::max(usual.n_probes, usual.n_remote_probes);
  thorough.n_cells = std::max(usual.n_cells, 4 * thorough.n_probes);
  // The axes were chosen for the points, and rank an unlike query's neighbours less well.
  thorough.n_candidates *= projection_.is_lossy() && queries.own.empty() ? 6 : 1;

  std::atomic<Index> cost = 0;
  const auto body = [&](Index at, Index) {
    const RowIds run(runs[at].begin(), runs[at].end());
    const RowId home = queries.homes[run[0]];
    const CellSpace::Projected all =
        projected_rows(projection_, queries.rows.view, queries.projected, run);
    std::array<RowIds, 2> kinds;
    for (RowId row = 0; row < count_of(run); ++row) {
      const bool is_remote =
          usual.n_remote_probes > 0 &&
          store_.is_remote(home,
                           (all.rows.row(row) - partition_.centroids().row(home)).squaredNorm() +
                               all.remainders[row]);
      kinds[is_remote ? 1 : 0].push_back(row);
    }
    for (const bool is_remote : {false, true}) {
      const RowIds& some = kinds[is_remote ? 1 : 0];
      if (some.empty()) continue;
      const Effort& effort = is_remote ? thorough : usual;
      const RowIds cells =
          effort.n_cells == effort_.n_cells && effort.wanted == effort_.wanted
              ? to_try_[home]
              : cells_holding(partition_, store_, home, effort.n_cells, effort.wanted);
      Candidates candidates(count_of(some), effort.n_candidates);
      const Run part{picked(run, some),
                     {all.rows(some, Eigen::indexing::all), all.remainders(some)},
                     cells,
                     effort,
                     candidates};
      cost += scan_cells(part);
      cost += measure_best(queries, part, found);
    }
  };
  context.parallel_for(runs.size(), 1, body, "neighbours");
  finish_lists(found, points_.metric, factor_, context);
  return static_cast<double>(cost) / static_cast<double>(points_.size()) /
         static_cast<double>(found.indices.rows());
}

void CellSearch::search(const Rows* queries, Neighbors& found, const Context& context) const {
  if (!queries && effort_.n_joined > 0 &&
      effort_for(found.indices.cols() + 1).n_candidates <= kLongestJoined) {
    return search_joined(found, context);
  }
  if (!queries) {
    search_queries({points_, projected_, homes_, all_rows(points_.size())}, found, context);
    return;
  }
  const Index at_once = kMostProjected / projection_.width() + 1;
  for (Index first = 0; first < queries->rows(); first += at_once) {
    const Index count = std::min(at_once, queries->rows() - first);
    const MeasuredRows rows(queries->slice(first, first + count), points_.metric, context);
    const CellSpace::Projected projected = projection_.project(rows.view, context);
    Neighbors some = room_for(count, found.indices.cols());
    search_queries({rows, projected, partition_.homes(projected.rows, context), {}}, some, context);
    found.distances.middleRows(first, count) = some.distances;
    found.indices.middleRows(first, count) = some.indices;
  }
}

MatrixF CellSearch::projected_points(Index begin, Index end, const Context& context) const {
  if (projected_.rows.size() > 0) return projected_.rows.middleRows(begin, end - begin);
  return projection_.project(points_.view.slice(begin, end), context).rows;
}

double CellSearch::search_points(const RowIds& ids, Neighbors& found,
                                 const Context& context) const {
  const MeasuredRows rows(points_.stored.subset(ids), points_.metric, context);
  return search_queries({rows, projection_.project(rows.view, context), picked(homes_, ids), ids},
                        found, context);
}

}  // namespace lowdim
