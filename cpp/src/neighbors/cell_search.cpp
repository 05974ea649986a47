#include "neighbors/cell_search.hpp"

#include <cmath>

#include "base/row_ids.hpp"
#include "distance/metric.hpp"
#include "kernels/dispatch.hpp"
#include "neighbors/copies.hpp"

namespace lowdim {
namespace {

using kernels::kCellPanel;

constexpr float kNoKey = std::numeric_limits<float>::infinity();
/// What the axes leave out of two near rows is partly the same, so a part of it counts.
constexpr float kRemainderShare = 0.5f;
/// The queries of one task, whose candidate lists stay in the second cache level.
constexpr Index kLongestRun = 384;
/// So many runs bring about a hundred queries to each cell that they probe.
constexpr Index kRunsTogether = 24;

Index panels_for(Index count) { return (count + kCellPanel - 1) / kCellPanel; }

/// Sorts the rows by how many equal ones come before each, and returns those counts.
RowIds sort_copies_last(const MatrixF& rows, RowIds& ids, const Context& context) {
  const RowIds firsts = first_copies(Rows(rows).subset(ids), context);
  RowIds seen(ids.size());
  RowIds ranks(ids.size());
  for (std::size_t at = 0; at < ids.size(); ++at) ranks[at] = seen[firsts[at]]++;
  RowIds order = Runs(ranks, rows.rows()).order;
  for (RowId& at : order) at = ids[at];
  ids = std::move(order);
  std::sort(ranks.begin(), ranks.end());
  return ranks;
}

/// The `count`-th lowest value of each row.
Eigen::VectorXf lowest_of_rows(const Eigen::MatrixXf& values, Index count) {
  Eigen::VectorXf bounds = Eigen::VectorXf::Constant(values.rows(), -kNoKey);
  count = std::min(count, values.cols());
  for (Index at = 0; at < values.rows() && count > 0; ++at) {
    Eigen::RowVectorXf row = values.row(at);
    std::nth_element(row.begin(), row.begin() + count - 1, row.end());
    bounds[at] = row[count - 1];
  }
  return bounds;
}

/// Empty lists, as the kernel wants them.
class Candidates {
 public:
  Candidates(Index n_queries, Index length)
      : length_(length),
        keys_(MatrixF::Constant(n_queries, (panels_for(length) + 1) * kCellPanel, kNoKey)),
        ids_(RowMajor<RowId>::Constant(n_queries, keys_.cols(), -1)) {
    keys_.col(kCellPanel - 1).setConstant(-kNoKey);
  }

  kernels::CandidateLists lists() {
    return {&keys_(0, kCellPanel), &ids_(0, kCellPanel), length_, keys_.cols()};
  }
  RowMajor<RowId> best() const { return ids_.middleCols(kCellPanel, length_); }

 private:
  Index length_;
  MatrixF keys_;
  RowMajor<RowId> ids_;
};

}  // namespace

CellSearch::CellSearch(MeasuredRows points, double factor, CellSpace projection, Index cell_size,
                       std::uint64_t seed, const Context& context)
    : points_(std::move(points)), factor_(factor), projection_(std::move(projection)) {
  CellSpace::Projected projected = projection_.project(points_.view, context);
  partition_.emplace(projected.rows, cell_size, seed, homes_, context);
  pack_cells(projected, context);
  if (projection_.is_lossy() || points_.metric.definition().view)
    projected_ = std::move(projected.rows);
}

void CellSearch::pack_cells(const CellSpace::Projected& projected, const Context& context) {
  const Runs members(homes_, points_.size());
  const Index width = projection_.width();
  cells_.resize(n_cells());
  Index n_panels = 0;
  for (Index at = 0; at < members.size(); ++at) {
    cells_[homes_[members[at][0]]] = {n_panels, members[at].size(), {}};
    n_panels += panels_for(members[at].size());
  }
  panels_ = aligned_array<float>(n_panels * width * kCellPanel);
  half_norms_.setConstant(n_panels * kCellPanel, kNoKey);
  ids_.resize(n_panels * kCellPanel);
  context.parallel_for(members.size(), 1, [&](Index at, Index) {
    RowIds ids(members[at].begin(), members[at].end());
    const RowId home = homes_[ids[0]];
    Cell& cell = cells_[home];
    if (cell.size > kLongestRun) cell.copy_ranks = sort_copies_last(projected.rows, ids, context);
    Eigen::Map<MatrixF> panels(&panels_[cell.first_panel * width * kCellPanel],
                               panels_for(cell.size) * width, kCellPanel);
    panels.bottomRows(width).setZero();
    Eigen::RowVectorXf offset(width);
    for (Index row = 0; row < cell.size; ++row) {
      offset = projected.rows.row(ids[row]) - partition_->centroids().row(home);
      panels.col(row % kCellPanel).segment(row / kCellPanel * width, width) = offset;
      const Index slot = cell.first_panel * kCellPanel + row;
      half_norms_[slot] =
          0.5f * (offset.squaredNorm() + kRemainderShare * projected.remainders[ids[row]]);
      ids_[slot] = ids[row];
    }
  });
}

kernels::CellPoints CellSearch::cell_points(RowId cell, Index n_candidates) const {
  const Cell& own = cells_[cell];
  const RowIds& ranks = own.copy_ranks;
  // Later copies could only tie with a full list.
  const Index count =
      ranks.empty() ? own.size
                    : std::lower_bound(ranks.begin(), ranks.end(), n_candidates) - ranks.begin();
  const Index slot = own.first_panel * kCellPanel;
  return {partition_->centroids().row(cell).data(), &panels_[slot * projection_.width()],
          &half_norms_[slot], &ids_[slot], panels_for(count)};
}

std::vector<RowIds> CellSearch::cells_to_try(const RowIds& cells, const Effort& effort,
                                             const Context& context) const {
  std::vector<RowIds> lists = partition_->around(cells, effort.n_cells, context);
  for (RowIds& list : lists) {
    const auto add_size = [&](Index sum, RowId cell) { return sum + cells_[cell].size; };
    while (std::accumulate(list.begin(), list.end(), Index{0}, add_size) < effort.wanted) {
      list = partition_->around({list[0]}, 2 * static_cast<Index>(list.size()), context)[0];
    }
  }
  return lists;
}

void CellSearch::set_effort(const Effort& effort, const Context& context) {
  if (effort.n_cells != effort_.n_cells || effort.wanted != effort_.wanted) {
    to_try_ = cells_to_try(all_rows(n_cells()), effort, context);
  }
  effort_ = effort;
}

std::vector<CellSearch::Need> CellSearch::needs(const RowIds& ids, const Neighbors& truth,
                                                const Context& context) const {
  const Index k = truth.indices.cols();
  const MatrixF& centroids = partition_->centroids();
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

void CellSearch::measure_candidates(const Queries& queries, IdRange run,
                                    const RowMajor<RowId>& points, Neighbors& found) const {
  // Candidates that are the same point are measured together, so that it is fetched once.
  const Index count = points.cols();
  const RowId n_buckets = run.size() < 16 ? 1 : 8192;
  RowIds buckets(points.data(), points.data() + points.size());
  for (RowId& bucket : buckets) bucket &= n_buckets - 1;
  PairKeys measure(queries.rows, points_, factor_);
  Matrix measured(run.size(), count);
  const RowIds pairs = Runs(buckets, measured.size()).order;
  RowIds askers;
  std::vector<double> keys(run.size() * count);
  RowId fetched = -1;
  for (Index first = 0, end = 0; first < measured.size(); first = end) {
    const RowId point = points.data()[pairs[first]];
    askers.clear();
    for (; end < measured.size() && points.data()[pairs[end]] == point; ++end) {
      const RowId ahead = points.data()[pairs[std::min(end + 12, measured.size() - 1)]];
      if (ahead >= 0 && ahead != fetched) measure.prefetch(fetched = ahead);
      askers.push_back(run[pairs[end] / static_cast<RowId>(count)]);
    }
    if (point >= 0) measure.of_many(askers, point, keys.data());
    for (Index at = 0; at < end - first; ++at) {
      const bool is_other = point >= 0 && (queries.own.empty() || point != queries.own[askers[at]]);
      measured.data()[pairs[first + at]] = is_other ? keys[at] : std::nan("");
    }
  }
  for (Index row = 0; row < run.size(); ++row) {
    Shortlist best(found, run[row]);
    best.clear();
    for (Index at = 0; at < count; ++at) best.offer(measured(row, at), points(row, at));
  }
}

Index CellSearch::search_run(const Queries& queries, IdRange run, const RowIds& cells,
                             const Effort& effort, Neighbors& found) const {
  const RowIds ids(run.begin(), run.end());
  const MatrixF rows = queries.projected.size() > 0
                           ? MatrixF(queries.projected(ids, Eigen::indexing::all))
                           : projection_.project(queries.rows.view.subset(ids), Context()).rows;
  const LocalCentroids local(partition_->centroids().row(cells[0]), partition_->centroids(), cells);
  const Eigen::MatrixXf excess = local.excess(rows, all_rows(run.size()));

  Candidates candidates(run.size(), effort.n_candidates);
  const kernels::CandidateLists lists = candidates.lists();
  // The border with a cell at distance d is excess / d away, and a key is half a squared distance.
  Eigen::VectorXf radii = Eigen::VectorXf::Constant(run.size(), kNoKey);
  const Eigen::VectorXf probed = lowest_of_rows(excess, effort.n_probes);
  Eigen::VectorXf scratch(kCellPanel * rows.cols());
  RowIds chosen(run.size());
  const auto scan = kernels::active<kernels::Cells>().scan;
  Index n_scanned = 0;
  for (Index at = 0; at < excess.cols(); ++at) {
    if (cells_[cells[at]].size == 0) continue;
    const float allowed =
        2 * static_cast<float>(effort.reach) * std::sqrt(local.half_norms()[at]) + 1e-30f;
    Index count = 0;
    for (RowId row = 0; row < run.size(); ++row) {
      chosen[count] = row;
      count += Index{excess(row, at) <= std::max(allowed * radii[row], probed[row])};
    }
    if (count == 0) continue;
    const kernels::CellPoints cell = cell_points(cells[at], effort.n_candidates);
    scan({cell, rows.data(), rows.cols(), chosen.data(), count, lists, scratch.data()});
    n_scanned += count * cell.n_panels * kCellPanel;
    for (Index row = 0; row < count; ++row) {
      radii[chosen[row]] =
          std::sqrt(std::abs(lists.keys[chosen[row] * lists.step + effort.wanted - 1]));
    }
  }

  measure_candidates(queries, run, candidates.best(), found);
  return n_scanned;
}

double CellSearch::search_queries(const Queries& queries, Neighbors& found,
                                  const Context& context) const {
  const Runs runs(queries.homes, kLongestRun);
  // Longer lists than were planned for get more effort in proportion.
  Effort effort = effort_;
  std::vector<RowIds> wider;
  const Index wanted = found.indices.cols() + Index{!queries.own.empty()};
  if (wanted > effort.wanted) {
    const auto scaled = [&](Index count) { return 1 + count * wanted / effort_.wanted; };
    const double shortfall =
        (1 - effort.reach) * std::pow(effort.wanted / static_cast<double>(wanted), 0.25);
    effort = {wanted, scaled(effort.n_cells), 1 - shortfall, scaled(effort.n_candidates),
              scaled(effort.n_probes)};
    RowIds cells(runs.size());
    for (Index at = 0; at < runs.size(); ++at) cells[at] = queries.homes[runs[at][0]];
    wider = cells_to_try(cells, effort, context);
  }
  std::atomic<Index> n_scanned = 0;
  const auto body = [&](Index at, Index) {
    const RowIds& cells = wider.empty() ? to_try_[queries.homes[runs[at][0]]] : wider[at];
    n_scanned += search_run(queries, runs[at], cells, effort, found);
  };
  context.parallel_for(runs.size(), 1, body, "neighbours");
  finish_lists(found, points_.metric, factor_, context);
  return static_cast<double>(n_scanned) / static_cast<double>(points_.size()) /
         static_cast<double>(found.indices.rows());
}

void CellSearch::search(const Rows* queries, Neighbors& found, const Context& context) const {
  if (!queries) {
    search_queries({points_, projected_, homes_, all_rows(points_.size())}, found, context);
    return;
  }
  const MeasuredRows rows(*queries, points_.metric, context);
  const MatrixF projected = projection_.project(rows.view, context).rows;
  search_queries({rows, projected, partition_->homes(projected, context), {}}, found, context);
}

void CellSearch::measure_lists(const MeasuredRows& rows, const RowIds& ids,
                               const RowMajor<RowId>& lists, Neighbors& found,
                               const Context& context) const {
  RowIds homes;
  for (const RowId id : ids) homes.push_back(homes_[id]);
  const Runs runs(homes, kLongestRun);
  context.parallel_for(runs.size(), 1, [&](Index at, Index) {
    RowIds points;
    for (const RowId row : runs[at]) points.push_back(ids[row]);
    measure_candidates({rows, projected_, homes, ids}, runs[at],
                       lists(points, Eigen::indexing::all), found);
  });
  finish_lists(found, points_.metric, factor_, context);
}

std::vector<RowIds> CellSearch::probing_points(const Runs& runs, Index first, Index last,
                                               const MatrixF& rows) const {
  std::vector<RowIds> askers(n_cells());
  const RowIds positions = all_rows(rows.rows());
  for (Index at = first, begin = 0; at < last; begin += runs[at++].size()) {
    const RowIds& cells = to_try_[homes_[runs[at][0]]];
    const IdRange own = part_of(positions, begin, begin + runs[at].size());
    const LocalCentroids local(partition_->centroids().row(cells[0]), partition_->centroids(),
                               cells);
    const Eigen::MatrixXf excess = local.excess(rows, own);
    const Eigen::VectorXf probed = lowest_of_rows(excess, effort_.n_probes);
    for (Index row = 0; row < own.size(); ++row) {
      for (Index cell = 0, n_met = 0; cell < excess.cols(); ++cell) {
        if (n_met >= effort_.wanted && excess(row, cell) > probed[row]) continue;
        askers[cells[cell]].push_back(own[row]);
        n_met += cells_[cells[cell]].size;
      }
    }
  }
  return askers;
}

RowMajor<RowId> CellSearch::candidates(Index count, const Context& context) const {
  // The points of one run scatter over many cells, and would each fetch those from memory. So the
  // points of many runs scan a cell together.
  const Runs runs(homes_, kLongestRun);
  const auto scan = kernels::active<kernels::Cells>().scan;
  RowMajor<RowId> found(points_.size(), count);
  const auto body = [&](Index first, Index last) {
    const RowIds ids(runs[first].begin(), runs[last - 1].end());
    const MatrixF rows = projected_points(ids);
    const std::vector<RowIds> askers = probing_points(runs, first, last, rows);
    Candidates candidates(rows.rows(), count + 1);
    Eigen::VectorXf scratch(kCellPanel * rows.cols());
    for (RowId cell = 0; cell < n_cells(); ++cell) {
      if (askers[cell].empty() || cells_[cell].size == 0) continue;
      context.poll();
      scan({cell_points(cell, count + 1), rows.data(), rows.cols(), askers[cell].data(),
            static_cast<Index>(askers[cell].size()), candidates.lists(), scratch.data()});
    }
    const RowMajor<RowId> best = candidates.best();
    for (Index row = 0; row < best.rows(); ++row) {
      const RowId* list = &best(row, 0);
      for (RowId& id : found.row(ids[row])) {
        list += Index{*list == ids[row]};
        id = *list++;
      }
    }
  };
  context.parallel_for(runs.size(), kRunsTogether, body, "linking the rows");
  return found;
}

MatrixF CellSearch::projected_points(const RowIds& ids) const {
  if (projected_.size() > 0) return projected_(ids, Eigen::indexing::all);
  return projection_.project(points_.view.subset(ids), Context()).rows;
}

MatrixF CellSearch::projected_points(Index begin, Index end, const Context& context) const {
  if (projected_.size() > 0) return projected_.middleRows(begin, end - begin);
  return projection_.project(points_.view.slice(begin, end), context).rows;
}

double CellSearch::search_points(const RowIds& ids, Neighbors& found,
                                 const Context& context) const {
  const MeasuredRows rows(points_.stored.subset(ids), points_.metric, context);
  const MatrixF projected = projection_.project(rows.view, context).rows;
  RowIds homes;
  for (const RowId id : ids) homes.push_back(homes_[id]);
  return search_queries({rows, projected, homes, ids}, found, context);
}

}  // namespace lowdim
