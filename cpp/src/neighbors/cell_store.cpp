#include "neighbors/cell_store.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>

#include "base/quantile.hpp"
#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "neighbors/copies.hpp"

namespace lowdim {
namespace {

using kernels::kCellPanel;

/// A cell of more points may be swollen by copies.
constexpr Index kLargeCell = 384;
/// The share of the points that do not count as remote, by each of the two measures.
constexpr double kNearShare = 0.98;

Index panels_for(Index count) { return (count + kCellPanel - 1) / kCellPanel; }
Index bytes_for(Index width) { return (width + 3) / 4 * 4; }

/// Sorts `order` by how many equal rows come before each, and returns those counts.
RowIds sort_copies_last(const MatrixF& rows, RowIds& order) {
  const RowIds firsts = first_copies(rows, Context());
  RowIds seen(order.size());
  RowIds ranks(order.size());
  for (std::size_t at = 0; at < order.size(); ++at) ranks[at] = seen[firsts[at]]++;
  order = Runs(ranks, rows.rows()).order;
  std::sort(ranks.begin(), ranks.end());
  return ranks;
}

}  // namespace

CellStore::CellStore(const MatrixF& centroids, const RowIds& homes, const Project& project,
                     const Context& context)
    : cells_(centroids.rows()), slot_bytes_(bytes_for(centroids.cols())) {
  const Runs members(homes, count_of(homes));
  Index n_panels = 0;
  for (Index at = 0; at < members.size(); ++at) {
    cells_[homes[members[at][0]]] = {n_panels, members[at].size(), 0, {}};
    n_panels += panels_for(members[at].size());
  }
  n_bytes_ = n_panels * kCellPanel * slot_bytes_;
  panels_ = aligned_array<std::int8_t>(n_bytes_);
  half_norms_.setConstant(n_panels * kCellPanel, std::numeric_limits<float>::infinity());
  units_.setZero(half_norms_.size());
  offsets_.setZero(half_norms_.size());
  ids_.resize(half_norms_.size());
  Eigen::VectorXf squares(count_of(homes));
  const auto body = [&](Index at, Index) {
    const RowIds ids(members[at].begin(), members[at].end());
    const RowId home = homes[ids[0]];
    pack(cells_[home], centroids.row(home), ids, project(ids), squares);
  };
  context.parallel_for(members.size(), 1, body, "dividing the rows");

  const RowIds sample = Random(0).sample(squares.size(), 4096);
  Vector values = squares(sample).cast<double>();
  remote_square_ = static_cast<float>(quantile_of(values, kNearShare));
  for (Index at = 0; at < values.size(); ++at)
    values[at] /= cells_[homes[sample[at]]].mean_square + 1e-30;
  remote_ratio_ = static_cast<float>(quantile_of(values, kNearShare));
}

void CellStore::pack(Cell& cell, const Eigen::RowVectorXf& centroid, const RowIds& ids,
                     const CellSpace::Projected& projected, Eigen::VectorXf& squares) {
  RowIds order = all_rows(cell.size);
  if (cell.size > kLargeCell) cell.copy_ranks = sort_copies_last(projected.rows, order);
  const Index panel_bytes = kCellPanel * slot_bytes_;
  std::fill_n(&panels_[(cell.first_panel + panels_for(cell.size) - 1) * panel_bytes], panel_bytes,
              0);
  Eigen::RowVectorXf step(centroid.size());
  Eigen::RowVectorXi whole = Eigen::RowVectorXi::Zero(slot_bytes_);
  Eigen::RowVectorX<std::int8_t> bytes(whole.size());
  for (Index at = 0; at < cell.size; ++at) {
    const RowId row = order[at];
    const Index slot = cell.first_panel * kCellPanel + at;
    step = projected.rows.row(row) - centroid;
    const float square = step.squaredNorm();
    const float unit = 1e-30f + std::max(std::sqrt(square) / kernels::kLongestSteps,
                                         step.cwiseAbs().maxCoeff() / 127);
    whole.head(step.size()) = (step.array() * (1 / unit) + 128.5f).cast<int>() - 128;
    bytes = whole.cast<std::int8_t>();
    std::int8_t* quads = &panels_[slot / kCellPanel * panel_bytes + 4 * (slot % kCellPanel)];
    for (Index c = 0; c < bytes.size(); c += 4) std::memcpy(quads + c * kCellPanel, &bytes[c], 4);
    half_norms_[slot] = 0.5f * (square + kRemainderShare * projected.remainders[row]);
    units_[slot] = unit;
    offsets_[slot] = static_cast<std::uint32_t>(kernels::kQueryOffset * whole.sum());
    ids_[slot] = ids[row];
    squares[ids[row]] = square + projected.remainders[row];
    cell.mean_square += squares[ids[row]] / static_cast<float>(cell.size);
  }
}

kernels::CellPoints CellStore::points(RowId cell, Index n_candidates) const {
  const Cell& own = cells_[cell];
  const RowIds& ranks = own.copy_ranks;
  const Index count =
      ranks.empty() ? own.size
                    : std::lower_bound(ranks.begin(), ranks.end(), n_candidates) - ranks.begin();
  const Index slot = first_slot(cell);
  return {&panels_[slot * slot_bytes_],
          &half_norms_[slot],
          &units_[slot],
          &offsets_[slot],
          &ids_[slot],
          panels_for(count)};
}

void CellStore::pass_through(Archive& archive) {
  archive.pass_array(panels_, n_bytes_);
  archive(cells_, slot_bytes_, half_norms_, units_, offsets_, ids_, remote_square_, remote_ratio_);
}

void CellStore::check(Index n_points, const MatrixF& centroids) const {
  const Index count = n_slots();
  Archive::expect(static_cast<Index>(cells_.size()) == centroids.rows() &&
                  slot_bytes_ == bytes_for(centroids.cols()) && n_bytes_ == count * slot_bytes_ &&
                  half_norms_.size() == count && units_.size() == count &&
                  offsets_.size() == count && are_below(ids_, n_points));
  Index total = 0;
  for (const Cell& cell : cells_) {
    Archive::expect(cell.first_panel >= 0 && cell.size >= 0 && cell.size <= n_points &&
                    cell.first_panel <= count / kCellPanel - panels_for(cell.size) &&
                    count_of(cell.copy_ranks) <= cell.size);
    total += cell.size;
  }
  Archive::expect(total == n_points);
}

RowIds cells_holding(const CellPartition& partition, const CellStore& store, RowId cell,
                     Index count, Index n_points) {
  const auto add_size = [&](Index sum, RowId other) { return sum + store.members(other).size(); };
  for (;; count *= 2) {
    RowIds cells = partition.around(cell, count);
    if (count >= partition.size() ||
        std::accumulate(cells.begin(), cells.end(), Index{0}, add_size) >= n_points)
      return cells;
  }
}

}  // namespace lowdim
