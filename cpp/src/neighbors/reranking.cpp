#include "neighbors/reranking.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "base/row_ids.hpp"
#include "distance/rough_keys.hpp"
#include "kernels/dispatch.hpp"
#include "neighbors/method.hpp"

namespace lowdim {
namespace {

/// The places of the candidates, grouped by the point that they name.
struct ByPoint {
  explicit ByPoint(const RowMajor<RowId>& candidates) {
    const Index count = candidates.size();
    int bits = 4;
    while ((Index{1} << bits) < count + count / 4) ++bits;
    RowIds table(std::size_t{1} << bits, -1);
    RowIds groups(count, -1);
    for (Index place = 0; place < count; ++place) {
      const RowId point = candidates.data()[place];
      if (point < 0) continue;
      std::size_t slot = static_cast<std::uint64_t>(point) * 0x9e3779b97f4a7c15 >> (64 - bits);
      while (table[slot] >= 0 && points[table[slot]] != point)
        slot = (slot + 1) & (table.size() - 1);
      if (table[slot] < 0) {
        table[slot] = static_cast<RowId>(points.size());
        points.push_back(point);
        starts.push_back(0);
      }
      ++starts[groups[place] = table[slot]];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    places.resize(starts.back());
    rows.resize(starts.back());
    for (RowId row = 0, place = 0; row < candidates.rows(); ++row) {
      for (Index at = 0; at < candidates.cols(); ++at, ++place) {
        if (groups[place] < 0) continue;
        const RowId to = --starts[groups[place]];
        places[to] = place;
        rows[to] = row;
      }
    }
  }

  RowIds points;
  RowIds starts{0};
  RowIds places;
  RowIds rows;
};

/// The keys of all candidates, and infinity for none. `measure(rows, point, keys)` is called for
/// the rows that list a point together, so that it is fetched once.
template <class Measure>
Matrix keys_of(const RowMajor<RowId>& candidates, const MeasuredRows& points,
               const Measure& measure) {
  const ByPoint groups(candidates);
  const Index count = count_of(groups.points);
  const Index ahead = 1 + 4096 / (points.stored.row_bytes() + 64);
  Matrix keys = Matrix::Constant(candidates.rows(), candidates.cols(), HUGE_VAL);
  Vector some(candidates.rows());
  for (Index at = -ahead; at < count; ++at) {
    if (at + ahead < count) points.prefetch(groups.points[at + ahead]);
    if (at < 0) continue;
    const Index first = groups.starts[at];
    const Index end = groups.starts[at + 1];
    measure(part_of(groups.rows, first, end), groups.points[at], some.data());
    for (Index to = first; to < end; ++to) keys.data()[groups.places[to]] = some[to - first];
  }
  return keys;
}

void list_best(const Matrix& keys, const RowMajor<RowId>& candidates, IdRange run,
               Neighbors& found) {
  const Index length = found.indices.cols();
  const auto rank = kernels::active<kernels::Search>().ranks;
  std::array<RowId, kernels::kMostRanked> ranks{};
  for (Index row = 0; row < run.size(); ++row) {
    if (row + 2 < run.size()) {
      for (Index at = 0; at < length; at += 8) {
        __builtin_prefetch(&found.distances(run[row + 2], at), 1);
        __builtin_prefetch(&found.indices(run[row + 2], at), 1);
      }
    }
    Shortlist best(found, run[row]);
    best.clear();
    const bool is_short = keys.cols() <= kernels::kMostRanked;
    if (is_short) rank(&keys(row, 0), &candidates(row, 0), keys.cols(), ranks.data());
    for (Index at = 0; at < keys.cols(); ++at) {
      const RowId id = candidates(row, at);
      if (id < 0) continue;
      if (!is_short) {
        best.offer(keys(row, at), id);
      } else if (ranks[at] < length) {
        found.distances(run[row], ranks[at]) = keys(row, at);
        found.indices(run[row], ranks[at]) = id;
      }
    }
  }
}

}  // namespace

void rerank(const Reranking& task, IdRange run, RowMajor<RowId> candidates, Neighbors& found) {
  for (Index row = 0; row < run.size() && !task.own.empty(); ++row)
    std::replace(candidates.row(row).begin(), candidates.row(row).end(), task.own[run[row]], -1);
  if (task.is_rough || candidates.cols() > 3 * found.indices.cols()) {
    RoughKeys rough(task.queries, task.points, task.factor);
    rough.ask(run);
    const Matrix keys =
        keys_of(candidates, task.points,
                [&](IdRange rows, RowId point, double* out) { rough.of_many(rows, point, out); });
    list_best(keys, candidates, run, found);
    if (task.is_rough) return;
    for (Index row = 0; row < run.size(); ++row) {
      const double most = 1.001 * Shortlist(found, run[row]).worst();
      candidates.row(row) = (keys.row(row).array() <= most).select(candidates.row(row), -1);
    }
  }
  PairKeys exact(task.queries, task.points, task.factor);
  RowIds askers;
  const auto measure = [&](IdRange rows, RowId point, double* out) {
    askers.clear();
    for (const RowId row : rows) askers.push_back(run[row]);
    exact.of_many(askers, point, out);
  };
  list_best(keys_of(candidates, task.points, measure), candidates, run, found);
}

}  // namespace lowdim
