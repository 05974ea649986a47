#include "base/random.hpp"
#include "check.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/short_gram.hpp"

using namespace lowdim;

TEST(distances_of_short_rows_equal_plain_sums) {
  using kernels::kGramKeyStep;
  const Index count = 11;
  Matrix whole = Random(0).matrix(count, 3 * kernels::kGramStep);
  whole.row(1) = -whole.row(0);
  whole.row(2) = RowVector::Unit(whole.cols(), 5);
  whole = (32767 * whole.rowwise().normalized()).array().round();
  const RowMajor<std::int16_t> rows = whole.cast<std::int16_t>();
  std::vector<kernels::ShortPoint> points;
  for (Index row = 0; row < count; ++row) {
    const float unit = row % 3 == 2 ? 0.25f : 2;
    whole.row(row) *= unit;
    points.push_back({unit, static_cast<float>(whole.row(row).squaredNorm())});
  }
  const RowIds ids{4, 0, 9, 1, 2, 10, 3, 8, 5, 7, 6};
  for (Index n_rows = 1; n_rows <= count; ++n_rows) {
    MatrixF keys(n_rows, kGramKeyStep);
    kernels::active<kernels::ShortRows>().gram(
        {rows.data(), rows.cols(), points.data(), ids.data(), n_rows, count, keys.data()});
    for (Index i = 0; i < n_rows; ++i) {
      for (Index j = i + 1; j < count; ++j) {
        const double square = (whole.row(ids[i]) - whole.row(ids[j])).squaredNorm();
        CHECK_AT_MOST(std::abs(keys(i, j) / square - 1), 1e-6);
      }
    }
  }
}
