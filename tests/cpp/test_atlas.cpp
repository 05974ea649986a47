#include <thread>

#include "lowdim/spectral.hpp"
#include "sheets.hpp"

using namespace lowdim;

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
