#include "lle/patch_sizes.hpp"
#include "sheets.hpp"
#include "space/spanning.hpp"

using namespace lowdim;
using namespace lowdim::lle;

TEST(only_the_patches_of_a_noisy_sheet_grow) {
  const Context context(2);
  for (const double noise : {0.0, 0.15}) {
    const StableIndex index{Points(Cylinder(1500, noise).rows)};
    Adjacency graph = index.nearest(index.everyone(), 12, context);
    const Index count = grow_patches(index, graph, 2, 12, 48, context);
    CHECK(noise > 0 ? count >= 36 : count == 12);
    CHECK(graph.offsets.back() <= 1500 * count && graph.offsets.back() > 1200 * count);
  }
}

TEST(a_narrow_gap_in_a_line_is_bridged_and_a_wide_one_is_not) {
  for (const double gap : {8.0, 30.0}) {
    Matrix line = Vector::LinSpaced(100, 0, 99);
    line.bottomRows(50).array() += gap;
    const StableIndex index{Points(std::move(line))};
    Adjacency graph = index.nearest(index.everyone(), 6, Context());
    CHECK(bridge_gaps(index, graph, 24, Context()) == (gap < 10));
  }
}
