#include "check.hpp"
#include "lowdim/metrics.hpp"

using namespace lowdim;

TEST(metrics_match_values_worked_out_by_hand) {
  Matrix rows(5, 1);
  Matrix swapped(5, 1);
  rows << 0, 1, 3, 7, 15;
  swapped << 0, 1, 3, 15, 7;
  const Context context(2);
  // The last two rows get neighbours of ranks 4 and 2, of at most 4 each.
  CHECK_AT_MOST(std::abs(trustworthiness(rows, swapped, 1, {}, context) - (1 - 4.0 / 15)), 1e-12);
  CHECK(continuity(rows, rows, 2, {}, context) == 1);
  MetricOptions as_is;
  as_is.rescale = false;
  const Matrix half = rows / 2;
  CHECK_AT_MOST((row_errors(rows, half, as_is, context).array() - 0.5).abs().maxCoeff(), 1e-12);
}
