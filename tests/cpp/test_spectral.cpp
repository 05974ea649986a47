#include <cmath>
#include <thread>

#include "base/random.hpp"
#include "check.hpp"
#include "linalg/product.hpp"
#include "linalg/small.hpp"
#include "lowdim/spectral.hpp"

using namespace lowdim;

namespace {

/// Three quarters of a cylinder, and its flat coordinates.
struct Cylinder {
  Matrix flat;
  Matrix rows;

  explicit Cylinder(Index count, double noise = 0, std::uint64_t seed = 0)
      : flat(count, 2), rows(noise * Random(seed, 1).matrix(count, 3)) {
    Random random(seed);
    for (Index row = 0; row < count; ++row) {
      const double turn = flat(row, 0) = 4.7 * random.uniform();
      rows(row, 0) += std::cos(turn);
      rows(row, 1) += std::sin(turn);
      rows(row, 2) += flat(row, 1) = 3 * random.uniform();
    }
  }

  /// The largest share of a flat coordinate's variance that no affine function of `map` explains.
  double unexplained_by(const Matrix& map) const {
    const Matrix centred = map.rowwise() - map.colwise().mean();
    double worst = 0;
    for (Index axis = 0; axis < 2; ++axis) {
      const Vector truth = flat.col(axis).array() - flat.col(axis).mean();
      Matrix gram = product(centred.transpose(), centred);
      Vector slopes = centred.transpose().lazyProduct(truth);
      small_solve(gram, slopes.data());
      const Vector rest = truth - centred.lazyProduct(slopes);
      worst = std::max(worst, rest.squaredNorm() / truth.squaredNorm());
    }
    return worst;
  }
};

double largest_gap(const Matrix& a, const Matrix& b) { return (a - b).cwiseAbs().maxCoeff(); }

}  // namespace

TEST(each_lle_method_unrolls_alike_after_shear_and_on_any_threads) {
  const Cylinder sheet(700);
  const Matrix moved = product(sheet.rows, Random(2).matrix(3, 7));
  for (const LleMethod method : {LleMethod::affine, LleMethod::standard, LleMethod::modified,
                                 LleMethod::hessian, LleMethod::ltsa}) {
    LleOptions options;
    options.method = method;
    const Embedding map = affine_lle(sheet.rows, options, Context(1));
    CHECK(map.whitened && map.report.converged && map.warnings.empty());
    if (method != LleMethod::standard) CHECK_AT_MOST(sheet.unexplained_by(map.places), 0.01);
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

TEST(threads_share_an_atlas) {
  const Cylinder sheet(900);
  const Cylinder unseen(300, 0, 1);
  const Embedding map = affine_lle(sheet.rows, {}, Context(2));
  const Atlas atlas = map.atlas(sheet.rows);
  Matrix theirs;
  std::thread other([&] { theirs = atlas.transform(unseen.rows, Context(2)); });
  const Matrix ours = atlas.transform(unseen.rows, Context(2));
  other.join();
  CHECK(ours == theirs);
  CHECK_AT_MOST(unseen.unexplained_by(ours), 0.01);
  // A chord across a patch of radius 0.25 lies 0.03 inside the cylinder.
  const Matrix misses = atlas.inverse_transform(ours, Context(2)) - unseen.rows;
  CHECK_AT_MOST(misses.rowwise().norm().mean(), 0.03);
  CHECK_AT_MOST(atlas.novelty(unseen.rows, Context(2)).mean(), 1);
  CHECK_THROWS(atlas.transform(unseen.flat, Context(1)), "2 columns");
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

TEST(isomap_keeps_lengths) {
  const Cylinder sheet(600);
  for (const Index landmarks : {kEveryRow, Index{40}}) {
    IsomapOptions options;
    options.n_landmarks = landmarks;
    const Matrix places = isomap(sheet.rows, options, Context(3)).places;
    CHECK_AT_MOST(sheet.unexplained_by(places), 0.01);
    CHECK_AT_MOST(std::abs(places.col(0).maxCoeff() - places.col(0).minCoeff() - 4.7), 0.4);
  }
}

TEST(the_slowest_walks_are_cosines) {
  Cylinder sheet(1200);
  const Matrix places = diffusion_map(sheet.rows, {}, Context(3)).places;
  sheet.flat.col(0) = (sheet.flat.col(0) * (M_PI / 4.7)).array().cos();
  sheet.flat.col(1) = (sheet.flat.col(1) * (M_PI / 3)).array().cos();
  CHECK_AT_MOST(sheet.unexplained_by(places), 0.1);
}
