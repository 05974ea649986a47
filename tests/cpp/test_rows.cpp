#include "check.hpp"
#include "lowdim/rows.hpp"

using namespace lowdim;

TEST(nonzeros_equal_the_dense_row) {
  // Unsorted, with a repeated column, one that cancels, a stored zero and an empty row.
  const std::vector<double> values{3, 1, 2, 5, -5, 0, 7};
  const std::vector<std::int32_t> columns{4, 1, 4, 2, 2, 0, 3};
  const std::vector<std::int64_t> offsets{0, 6, 6, 7};
  const Rows sparse = Rows(values.data(), 3, 5).sparse(offsets.data(), columns.data());
  const Matrix dense = sparse.block(0, 3);
  CHECK(dense(0, 4) == 5 && dense.sum() == 13);
  std::vector<Rows::Entry> entries;
  for (const Rows& rows : {sparse, sparse.unit_length(), Rows(dense), Rows(dense).unit_length()}) {
    for (Index row = 0; row < 3; ++row) {
      rows.read_nonzeros(row, entries);
      const Matrix expected = rows.block(row, row + 1);
      CHECK(static_cast<Index>(entries.size()) == (expected.array() != 0).count());
      CHECK(entries.size() < 2 || entries[0].column < entries[1].column);
      for (const Rows::Entry& entry : entries) CHECK(entry.value == expected(entry.column));
    }
  }
}

TEST(subsets_and_slices_nest) {
  const Matrix values = Vector::LinSpaced(8, 0, 7);
  const RowIds outer{6, 1, 4, 3};
  const RowIds inner{2, 0};
  const Rows nested = Rows(values).slice(1, 8).subset(outer).slice(1, 4).subset(inner);
  CHECK(nested.block(0, 2) == Eigen::Vector2d(4, 2));
}
