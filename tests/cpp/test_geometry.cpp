#include "sheets.hpp"
#include "space/whitening.hpp"
#include "spectral/plan.hpp"

using namespace lowdim;

namespace {

Geometry geometry_of(const Matrix& rows) {
  const spectral::Request request{LleOptions()};
  return estimate_geometry(Points(Rows(rows)), plan_geometry(request, rows), Context(2));
}

}  // namespace

TEST(a_sheared_sheet_is_whitened_at_its_rank) {
  const Matrix rows = product(Cylinder(800).rows, Random(2).matrix(3, 9));
  const Geometry geometry = geometry_of(rows);
  CHECK(geometry.is_thin && geometry.rank == 3);
  CHECK_AT_MOST(std::abs(geometry.dimension - 2), 0.1);
  const Matrix white =
      whitened(Points(Rows(rows)), geometry.whitening, Context()).rows().block(0, 800);
  CHECK_AT_MOST(largest_gap(product(white.transpose(), white) / 800, Matrix::Identity(3, 3)),
                1e-12);
}

TEST(a_cloud_is_left_as_it_is) {
  const Geometry geometry = geometry_of(Random(0).matrix(800, 6));
  CHECK(!geometry.is_thin && geometry.whitening.is_identity() && geometry.dimension > 5);
}
