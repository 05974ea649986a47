#include "neighbors/cell_join.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "base/row_ids.hpp"

namespace lowdim {
namespace {

/// The cells around one cell, and the members of that one which scan each.
struct Probes {
  IdRange askers(Index at) const { return part_of(rows, starts[at], starts[at + 1]); }

  RowIds cells;
  RowIds starts{0};
  RowIds rows;
  std::vector<float> excess;
};

class CellJoin {
 public:
  CellJoin(const CellPartition& partition, const CellStore& store,
           const CellStore::Project& project, Index n_candidates, const Context& context)
      : partition_(partition),
        store_(store),
        project_(project),
        candidates_(store.n_slots(), n_candidates, context),
        probes_(partition.size()),
        mutexes_(partition.size()) {}

  /// Fills the lists from the home's own points, after which most offers fail at once.
  void start(RowId home, Index n_cells, Index n_probes) {
    const CellSpace::Projected points = members_of(home);
    const RowIds all = all_rows(points.rows.rows());
    queries_of(home, points).scan(home, all, std::vector<float>(all.size()).data());

    const RowIds cells = cells_holding(partition_, store_, home, n_cells, candidates_.length());
    const MatrixF& centroids = partition_.centroids();
    const Eigen::MatrixXf excess =
        LocalCentroids(centroids.row(home), centroids, cells).excess(points.rows, all);
    const Eigen::VectorXf probed = lowest_of_rows(excess, n_probes);
    Probes& probes = probes_[home];
    probes.rows.reserve(all.size() * (n_probes + 1));
    probes.excess.reserve(probes.rows.capacity());
    RowIds chosen(all.size());
    for (Index at = 1, n_met = count_of(all); at < excess.cols(); ++at) {
      const bool is_needed = n_met < candidates_.length();
      n_met += store_.members(cells[at]).size();
      Index count = 0;
      for (const RowId row : all) {
        chosen[count] = row;
        count += Index{excess(row, at) <= probed[row]} | Index{is_needed};
      }
      if (count == 0 || store_.members(cells[at]).size() == 0) continue;
      for (const RowId row : part_of(chosen, 0, count)) {
        probes.rows.push_back(row);
        probes.excess.push_back(excess(row, at));
      }
      probes.cells.push_back(cells[at]);
      probes.starts.push_back(static_cast<RowId>(probes.rows.size()));
    }
  }

  void scan_around(RowId home, const Context& context) {
    CellQueries queries = queries_of(home, members_of(home));
    const Probes& probes = probes_[home];
    std::vector<float> closed;
    for (Index at = 0; at < count_of(probes.cells); ++at) {
      context.poll();
      const RowId cell = probes.cells[at];
      // A point that scans this cell itself would get each offer twice.
      closed.assign(store_.members(cell).size() + kernels::kCellPanel, 0);
      const Probes& theirs = probes_[cell];
      const auto back = std::find(theirs.cells.begin(), theirs.cells.end(), home);
      if (back != theirs.cells.end()) {
        for (const RowId row : theirs.askers(back - theirs.cells.begin())) closed[row] = HUGE_VALF;
      }
      const std::lock_guard first(mutexes_[std::min(home, cell)]);
      const std::lock_guard second(mutexes_[std::max(home, cell)]);
      queries.scan(cell, probes.askers(at), &probes.excess[probes.starts[at]],
                   {lists_of(cell), closed.data(), store_.members(home).first});
    }
  }

  Candidates& candidates() { return candidates_; }

 private:
  CellSpace::Projected members_of(RowId cell) const {
    return project_(RowIds(store_.members(cell).begin(), store_.members(cell).end()));
  }
  kernels::CandidateLists lists_of(RowId cell) {
    return candidates_.lists(store_.first_slot(cell));
  }

  /// With the penalty that they have as points, so that a key is the same from both sides.
  CellQueries queries_of(RowId home, const CellSpace::Projected& points) {
    CellQueries queries(store_, partition_.centroids(), home, points.rows, lists_of(home));
    queries.add_penalties(0.5f * kRemainderShare * points.remainders);
    return queries;
  }

  const CellPartition& partition_;
  const CellStore& store_;
  const CellStore::Project& project_;
  Candidates candidates_;
  std::vector<Probes> probes_;
  std::vector<std::mutex> mutexes_;  ///< For the lists of each cell's points.
};

}  // namespace

Candidates joined_cells(const CellPartition& partition, const CellStore& store,
                        const CellStore::Project& project, Index n_cells, double n_probes,
                        Index n_candidates, const Context& context) {
  CellJoin join(partition, store, project, n_candidates, context);
  const auto for_cells = [&](const auto& visit) {
    // Cells with near numbers scan each other, and would wait for each other on two threads.
    const auto body = [&](Index begin, Index end) {
      for (auto cell = static_cast<RowId>(begin); cell < end; ++cell) {
        if (store.members(cell).size() > 0) visit(cell);
      }
    };
    context.parallel_for(partition.size(), partition.size() / 64 + 1, body, "neighbours");
  };
  for_cells([&](RowId cell) {
    context.poll();
    join.start(cell, n_cells, static_cast<Index>(n_probes - probes_for_rank(cell, 0) + 1));
  });
  for_cells([&](RowId cell) { join.scan_around(cell, context); });
  return std::move(join.candidates());
}

}  // namespace lowdim
