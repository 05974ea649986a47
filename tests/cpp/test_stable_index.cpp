#include "knn_graph/stable_index.hpp"
#include "sheets.hpp"

using namespace lowdim;

TEST(an_index_among_some_points_equals_one_of_those_points) {
  const Context context(2);
  Matrix rows = Cylinder(1000).rows;
  rows.middleRows(1, 60) = (1e-4 * Random(1).matrix(60, 3)).rowwise() + rows.row(0);
  RowIds kept{0};
  for (RowId row = 61; row < 1000; ++row) kept.push_back(row);
  const Points all{Rows(rows)};
  const StableIndex passing = StableIndex(all).among(kept);
  const StableIndex fresh(all.select(kept));
  for (const Queries& queries : {fresh.everyone(), Queries{all, {}}}) {
    const Adjacency found = passing.nearest(queries, 7, context);
    const Adjacency expected = fresh.nearest(queries, 7, context);
    CHECK(found.targets == expected.targets && found.values == expected.values);
  }
}

TEST(rounding_does_not_break_ties) {
  Matrix grid(400, 2);
  for (Index row = 0; row < 400; ++row)
    grid.row(row) << static_cast<double>(row % 20), std::floor(static_cast<double>(row) / 20);
  const auto lists = [](const Matrix& rows) {
    const StableIndex index{Points(Rows(rows))};
    return index.nearest(index.everyone(), 6, Context()).targets;
  };
  CHECK(lists(grid) == lists(grid + 1e-10 * Random(0).matrix(400, 2)));
}
