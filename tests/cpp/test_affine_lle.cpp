#include "lowdim/spectral.hpp"
#include "sheets.hpp"

using namespace lowdim;

TEST(each_lle_method_unrolls_alike_after_shear_and_on_any_threads) {
  const Cylinder sheet(700);
  const Matrix moved = product(sheet.rows, Random(2).matrix(3, 7));
  for (const LleMethod method : {LleMethod::affine, LleMethod::standard, LleMethod::modified,
                                 LleMethod::hessian, LleMethod::ltsa}) {
    LleOptions options;
    options.method = method;
    const Embedding map = affine_lle(sheet.rows, options, Context(1));
    CHECK(map.whitened && map.report.converged && map.warnings.empty());
    // The ridge of the standard weights bends the map.
    CHECK_AT_MOST(sheet.unexplained_by(map.places), method == LleMethod::standard ? 0.1 : 0.01);
    CHECK_AT_MOST(largest_gap(affine_lle(moved, options, Context(1)).places, map.places), 1e-5);
    CHECK(affine_lle(sheet.rows, options, Context(3)).places == map.places);
  }
}

TEST(affine_weights_rebuild_the_rows_of_a_plane) {
  const Context context(2);
  const Matrix rows = product(Cylinder(200).flat, Random(2).matrix(2, 20));
  const Neighbors found = NeighborIndex(rows, context).search_self(5, context);
  const Matrix weights = lle_weights(rows, found, {}, context);
  for (Index row = 0; row < rows.rows(); ++row) {
    RowVector rest = rows.row(row);
    for (Index at = 0; at < 5; ++at) rest -= weights(row, at) * rows.row(found.indices(row, at));
    CHECK_AT_MOST(rest.norm(), 1e-9);
    CHECK_AT_MOST(std::abs(weights.row(row).sum() - 1), 1e-12);
  }
}

TEST(centroids_see_through_noise) {
  const Cylinder sheet(6000, 0.05);
  LleOptions options;
  options.n_landmarks = 300;
  const Embedding map = affine_lle(sheet.rows, options, Context(3));
  CHECK(map.centroids.rows() == map.report.n_landmarks && map.centroids.rows() > 290);
  CHECK_AT_MOST(sheet.unexplained_by(map.places), 0.02);
}

TEST(copies_strays_and_islands_leave_a_sheet_alone) {
  const Cylinder sheet(500);
  Matrix rows(931, 3);
  rows << sheet.rows, sheet.rows.row(0).replicate(30, 1), RowVector::Constant(3, -30),
      Cylinder(400, 0, 1).rows.array() + 20;
  const Embedding map = affine_lle(rows, {}, Context(2));
  CHECK(map.warnings.size() == 1 && map.warnings[0].find("split into 2") != std::string::npos);
  CHECK(map.component_labels[0] == 0 && map.component_labels[930] == 1);
  CHECK(map.places.row(529) == map.places.row(0));
  CHECK_AT_MOST(sheet.unexplained_by(map.places.topRows(500)), 0.01);
}
