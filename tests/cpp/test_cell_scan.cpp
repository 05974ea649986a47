#include <algorithm>

#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "check.hpp"
#include "kernels/dispatch.hpp"
#include "neighbors/cell_join.hpp"

using namespace lowdim;

namespace {

CellStore::Project rows_of(const MatrixF& points) {
  return [&](const RowIds& ids) {
    return CellSpace::Projected{points(ids, Eigen::indexing::all),
                                Eigen::VectorXf::Zero(count_of(ids))};
  };
}

}  // namespace

TEST(the_scan_gives_half_squared_distances_and_the_same_with_dot_products) {
  const kernels::Cells& cells = kernels::active<kernels::Cells>();
  for (const Index width : {1, 7, 50, 384}) {
    for (const Index count : {1, 17, 40, 115}) {
      const MatrixF points = Random(1).matrix(count, width).cast<float>();
      const MatrixF queries = Random(2).matrix(7, width).cast<float>();
      const MatrixF centroid = MatrixF::Zero(1, width);
      const CellStore store(centroid, RowIds(count), rows_of(points), Context());
      RowMajor<std::uint8_t> steps(8, width + kernels::kCellPanel);
      std::vector<kernels::RoundedRow> rounded(8);
      for (Index row = 0; row < 8; ++row) {
        const float* values = row < 7 ? &queries(row, 0) : centroid.data();
        rounded[row] = cells.rounded(values, centroid.data(), width, &steps(row, 0));
      }
      const auto scanned = [&](auto scan) {
        Candidates lists(7, count);
        std::vector<float> scratch(kernels::kScanScratch * store.n_slots());
        const std::vector<float> excess(7);
        scan({store.points(0, count),
              width,
              rounded[7],
              rounded.data(),
              all_rows(7).data(),
              excess.data(),
              7,
              lists.lists(),
              {},
              scratch.data()});
        return lists;
      };
      const Candidates plain = scanned(cells.scan);
      const Candidates dotted = scanned(kernels::has_byte_dots() ? cells.scan_by_dots : cells.scan);
      for (Index row = 0; row < 7; ++row) {
        for (Index rank = 0; rank < count; ++rank) {
          const auto point = points.row(plain.id(row, rank));
          const float key = plain.key(row, rank);
          CHECK_AT_MOST(std::abs(key - 0.5f * (queries.row(row) - point).squaredNorm()),
                        0.02f * queries.row(row).norm() * point.norm() + 1e-5f);
          CHECK(rank == 0 || plain.key(row, rank - 1) <= key);
          CHECK(dotted.id(row, rank) == plain.id(row, rank) && dotted.key(row, rank) == key);
        }
      }
    }
  }
}

TEST(a_join_offers_each_pair_once_whatever_the_threads) {
  // Whole numbers make many ties.
  const MatrixF points = Random(1).matrix(900, 5).array().round().cast<float>();
  RowIds homes;
  const CellPartition partition(points, 30, 0, homes, Context());
  const CellStore store(partition.centroids(), homes, rows_of(points), Context());
  const Candidates one = joined_cells(partition, store, rows_of(points), 12, 3.5, 20, Context());
  const Candidates four = joined_cells(partition, store, rows_of(points), 12, 3.5, 20, Context(4));
  for (RowId cell = 0; cell < partition.size(); ++cell) {
    for (Index at = 0; at < store.members(cell).size(); ++at) {
      const Index slot = store.first_slot(cell) + at;
      RowIds ids;
      for (Index rank = 0; rank < 20; ++rank) {
        ids.push_back(one.id(slot, rank));
        CHECK(ids.back() == four.id(slot, rank));
      }
      std::sort(ids.begin(), ids.end());
      CHECK(ids[0] >= 0 && std::adjacent_find(ids.begin(), ids.end()) == ids.end());
    }
  }
}
