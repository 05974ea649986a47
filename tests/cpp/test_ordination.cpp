#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "check.hpp"
#include "distance/table.hpp"
#include "loss/monotone_stress.hpp"
#include "lowdim/ordination.hpp"
#include "plain_distances.hpp"

using namespace lowdim;

TEST(pcoa_rebuilds_euclidean_distances) {
  const Context context(2);
  for (const Index count : {7, 401}) {
    const Matrix points = Random(0).matrix(count, 3);
    const Matrix table = distance_table_of(points);
    const MatrixF floats = table.cast<float>();
    PcoaOptions options;
    options.n_components = 3;
    const PcoaFit fit = fit_pcoa(points, options, context);
    CHECK_AT_MOST((distance_table_of(fit.embedding) - table).cwiseAbs().maxCoeff(), 1e-8);
    CHECK_AT_MOST((transform(fit.model, points, points, context) - fit.embedding).norm(), 1e-7);
    options.metric = Metric("precomputed");
    CHECK_AT_MOST((fit_pcoa(table, options, context).embedding - fit.embedding).norm(), 1e-7);
    CHECK_AT_MOST((fit_pcoa(floats, options, context).embedding - fit.embedding).norm(), 1e-4);
  }
}

TEST(levels_give_the_loss_and_gradient_of_sorted_pairs) {
  const Context context(2);
  const Matrix points = Random(0).matrix(270, 4);
  const RowIds items = all_rows(points.rows());
  const MatrixF map = points.leftCols(2).cast<float>();
  // Ties above 1.5, and one unknown pair.
  Matrix table = distance_table_of(points);
  table = (table.array() > 1.5).select((2 * table).array().ceil() / 2, table);
  table(3, 260) = table(260, 3) = NAN;
  const TableDistances distances(table);
  const auto sorted = sorted_pairs(distances, items, context);
  const auto levels = pair_levels(distances, items, context);
  CHECK(sorted->n_pairs() == 270 * 269 / 2 - 1 && levels->n_pairs() == sorted->n_pairs());
  MonotoneStress loss(*sorted, items);
  MatrixF exact;
  MatrixF rough;
  const double value = loss.evaluate(map, exact, context).value;
  const double on_levels = MonotoneStress(*levels, items).evaluate(map, rough, context).value;
  CHECK_AT_MOST(std::abs(on_levels / value - 1), 2e-3);
  CHECK_AT_MOST((rough - exact).norm() / exact.norm(), 1e-2);

  const MatrixF step = 0.05f * exact.normalized();
  const double rise = loss.evaluate(map + step, rough, context).value -
                      loss.evaluate(map - step, rough, context).value;
  CHECK_AT_MOST(std::abs(rise / (0.1 * exact.norm()) - 1), 1e-2);
}

TEST(nonmetric_mds_undoes_a_monotone_warp) {
  const Context context(2);
  for (const Index count : {30, 140}) {
    const Matrix table = distance_table_of(Random(0).matrix(count, 2)).array().cube();
    NonMetricOptions options;
    options.metric = Metric("precomputed");
    options.n_init = 2;
    const NonMetricFit fit = fit_nonmetric(table, options, context);
    CHECK_AT_MOST(fit.stress, 1e-3);
    Matrix again = table.topRows(1);
    again(0, 0) = NAN;
    const Matrix& map = fit.model.embedding;
    const Matrix place = place_items(fit.model, {}, again, context).places;
    CHECK_AT_MOST((place - map.row(0)).norm(), 0.02 * map.cwiseAbs().maxCoeff());
  }
}
