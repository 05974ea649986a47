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

TEST(a_grown_map_moves_no_row_and_sets_a_new_group_apart) {
  Matrix rows = Random(0).matrix(460, 10);
  rows.bottomRows(40).array() += 2;
  const Rows fitted = Rows(rows).slice(0, 400);
  const Rows added = Rows(rows).slice(400, 460);
  NeighborMapOptions options;
  options.n_components = 5;
  options.max_iter = 40;
  const NeighborMap map = fit_neighbor_map(fitted, options, Context(2)).map;
  const NeighborMap grown =
      map.grown(added.slice(0, 10), Context(2)).map.grown(added, Context(2)).map;
  const Matrix& places = grown.parts().places;
  CHECK(places.topRows(400) == map.parts().places);
  CHECK(places.middleRows(400, 10) == map.transform(added.slice(0, 10), Context()));
  const Neighbors near = NeighborIndex(places, Context()).search_self(5, Context());
  CHECK(near.indices.bottomRows(40).minCoeff() >= 420);
  CHECK(NeighborMap(fitted, grown.parts(), added).transform(rows, Context()) == places);
}
