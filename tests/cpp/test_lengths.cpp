#include "knn_graph/stable_index.hpp"
#include "lle/lengths.hpp"
#include "sheets.hpp"

using namespace lowdim;
using namespace lowdim::lle;

TEST(restored_lengths_unroll_a_sheet_alike_on_any_threads) {
  const Cylinder sheet(900);
  const StableIndex index{Points(Rows(sheet.rows))};
  const Adjacency graph = index.nearest(index.everyone(), 12, Context());
  const Restored map = with_lengths_restored(graph, 2, {80, 30}, Context(1));
  CHECK_AT_MOST(sheet.unexplained_by(map.places), 0.003);
  CHECK(map.stress < with_lengths_restored(graph, 2, {80, 1}, Context(1)).stress);
  CHECK(with_lengths_restored(graph, 2, {80, 30}, Context(3)).places == map.places);
}
