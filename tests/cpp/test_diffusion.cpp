#include "lowdim/spectral.hpp"
#include "sheets.hpp"

using namespace lowdim;

TEST(the_slowest_walks_are_cosines) {
  Cylinder sheet(1200);
  const Matrix places = diffusion_map(sheet.rows, {}, Context(3)).places;
  sheet.flat.col(0) = (sheet.flat.col(0) * (M_PI / 4.7)).array().cos();
  sheet.flat.col(1) = (sheet.flat.col(1) * (M_PI / 3)).array().cos();
  CHECK_AT_MOST(sheet.unexplained_by(places), 0.1);
}
