#include "lowdim/spectral.hpp"
#include "sheets.hpp"

using namespace lowdim;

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
