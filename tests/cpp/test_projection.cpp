#include "lowdim/projection.hpp"
#include "sheets.hpp"

using namespace lowdim;

TEST(a_linear_map_finds_a_plane_among_noise) {
  const Cylinder sheet(600);
  Matrix rows(600, 5);
  rows << sheet.flat, 0.05 * Random(3).matrix(600, 3);
  const Projection found = locality_preserving_projection(rows, {}, Context(3));
  CHECK_AT_MOST(sheet.unexplained_by(found.places), 0.001);
  CHECK(found.neighbor_recall > 0.9 && found.warnings.empty());
  CHECK(found.map.transform(rows, Context(1)) == found.places);
}
