#include <algorithm>

#include "sheets.hpp"
#include "spectral/anchors.hpp"

using namespace lowdim;

TEST(near_copies_and_strays_are_no_anchors) {
  Matrix rows(506, 3);
  const Matrix sheet = Cylinder(500).rows;
  rows << sheet, (1e-8 * Random(1).matrix(5, 3)).rowwise() + sheet.row(7),
      RowVector::Constant(3, 50);
  const StableIndex index{Points(Rows(rows))};
  const Anchors anchors = choose_anchors(index, {}, {10}, Context(2));
  CHECK(anchors.ids.size() == 500 && anchors.ids.back() == 499 && anchors.near_copies == 5);
  const StableIndex clean{Points(Rows(sheet))};
  CHECK(anchors.graph.targets == clean.nearest(clean.everyone(), 10, Context()).targets);
  CHECK(choose_anchors(index, {}, {10, Strays::kept}, Context()).ids.back() == 505);
}

TEST(collinear_lists_get_rows_of_other_lines) {
  Matrix rows(600, 2);
  for (Index row = 0; row < 600; ++row)
    rows.row(row) << static_cast<double>(row % 100) / 20,
        std::floor(static_cast<double>(row) / 100);
  const Anchors anchors = choose_anchors(StableIndex(Points(Rows(rows))), {},
                                         {8, Strays::left_out, Lengthen::always, 2}, Context());
  CHECK(anchors.spanning.unresolved == 0);
  for (Index row = 0; row < 600; ++row) {
    const IdRange list = anchors.graph.row(row);
    CHECK(std::any_of(list.begin(), list.end(), [&](RowId to) { return to / 100 != row / 100; }));
  }
}
