#include "base/random.hpp"
#include "check.hpp"
#include "lowdim/neighbor_map.hpp"

using namespace lowdim;

TEST(a_map_parts_two_groups_and_places_their_rows) {
  Matrix rows = Random(0).matrix(300, 10);
  rows.topRows(150).array() += 5;
  rows.row(299) = rows.row(298);
  NeighborMapOptions options;
  options.max_iter = 60;
  options.label_weight = 0.5;
  for (RowId row = 0; row < 300; ++row) options.labels.push_back(row % 3 == 0 ? -1 : row / 150);
  const NeighborMapFit fit = fit_neighbor_map(rows, options, Context(3));
  const Matrix& places = fit.map.parts().places;
  const Vector along = places * places.topRows(150).colwise().mean().transpose();
  CHECK(along.head(150).minCoeff() > 0 && along.tail(150).maxCoeff() < 0);
  CHECK(places.row(299) == places.row(298));
  CHECK(fit_neighbor_map(rows, options, Context()).map.parts().places == places);

  const NeighborMap opened(rows, fit.map.parts());
  CHECK(fit.map.transform(rows, Context(2)) == places);
  CHECK(opened.transform(rows, Context(2)) == places);
  CHECK(opened.inverse_transform(places, Context(2)) == rows);
  CHECK(opened.novelty(rows, Context()).isZero());
  CHECK_THROWS(NeighborMap(Rows(rows).slice(0, 10), fit.map.parts()), "do not match");
}
