#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.hpp"
#include "check.hpp"
#include "graph/components.hpp"
#include "linalg/product.hpp"
#include "lowdim/geodesic.hpp"
#include "neighbors/copies.hpp"
#include "neighbors/method.hpp"

using namespace lowdim;

namespace {

constexpr NeighborSearch kBothSearches[] = {NeighborSearch::tree, NeighborSearch::tiles};

/// Whole numbers near a subspace of `rank` dimensions: their squared distances are exact and tie.
Matrix whole_points(Index rows, Index cols, Index rank) {
  const Matrix smooth = product(Random(1).matrix(rows, rank), Random(2).matrix(rank, cols));
  return (4 * smooth).array().round();
}

/// Compares every `step`-th row of `found` with a sort of all its distances.
void check_by_brute_force(const Neighbors& found, const Matrix& points, const Matrix* queries,
                          Index step = 1) {
  const Index k = found.indices.cols();
  for (Index row = 0; row < found.indices.rows(); row += step) {
    const RowVector query = (queries ? *queries : points).row(row);
    std::vector<std::pair<double, RowId>> all;
    for (RowId id = 0; id < points.rows(); ++id) {
      if (queries || id != row) all.emplace_back((points.row(id) - query).norm(), id);
    }
    std::partial_sort(all.begin(), all.begin() + k, all.end());
    for (Index at = 0; at < k; ++at) {
      CHECK(found.indices(row, at) == all[at].second);
      CHECK_AT_MOST(std::abs(found.distances(row, at) - all[at].first), 1e-14 * all[at].first);
    }
  }
}

Adjacency graph_of(const std::vector<RowIds>& rows) {
  Adjacency graph;
  for (const RowIds& targets : rows) {
    for (const RowId target : targets) graph.add(target, 1);
    graph.end_row();
  }
  return graph;
}

}  // namespace

TEST(both_searches_equal_brute_force_with_ties_and_copies) {
  const Context context(2);
  for (const Index cols : {1, 2, 3, 5, 17, 70}) {
    const Matrix points = whole_points(900, cols, 3).array() + 1e9;
    const Matrix queries = points.topRows(100).array() + 0.5;
    for (const NeighborSearch search : kBothSearches) {
      const NeighborIndex index(points, context, search);
      for (const Index k : {1, 12, 129, 200}) {
        check_by_brute_force(index.search_self(k, context), points, nullptr, 7);
        check_by_brute_force(index.search(queries, k, context), points, &queries, 3);
      }
    }
  }
}

TEST(wide_rows_pass_through_both_sketches_or_none) {
  const Context context(3);
  const Matrix images = whole_points(8200, 260, 6);
  check_by_brute_force(NeighborIndex(images, context).search_self(5, context), images, nullptr,
                       199);
  const Matrix noise = (8 * Random(3).matrix(1000, 300)).array().round();
  check_by_brute_force(NeighborIndex(noise, context).search_self(5, context), noise, nullptr, 29);
}

TEST(a_search_can_return_every_point) {
  const Context context;
  for (const Index rows : {2, 33, 400}) {
    const Matrix points = whole_points(rows, 4, 4);
    for (const NeighborSearch search : kBothSearches) {
      const NeighborIndex index(points, context, search);
      check_by_brute_force(index.search_self(rows - 1, context), points, nullptr, 5);
      check_by_brute_force(index.search(points, rows, context), points, &points, 5);
      CHECK(index.search(Matrix(0, 4), 1, context).indices.rows() == 0);
      CHECK_THROWS(index.search_self(rows, context), "lower n_neighbors");
      CHECK_THROWS(index.search(points, 0, context), "n_neighbors=0");
      CHECK_THROWS(index.search(Matrix::Zero(1, 3).eval(), 1, context), "3 columns");
    }
  }
  CHECK_THROWS(NeighborIndex(Matrix(0, 3), context), "no points");
}

TEST(neighbors_do_not_depend_on_the_threads_or_the_precision) {
  const MatrixF floats = Random(4).matrix(3000, 6).cast<float>();
  const Matrix doubles = floats.cast<double>();
  const Context one(1);
  const Context three(3);
  for (const NeighborSearch search : kBothSearches) {
    const Neighbors a = NeighborIndex(floats, one, search).search_self(9, one);
    const Neighbors b = NeighborIndex(doubles, three, search).search_self(9, three);
    CHECK(a.indices == b.indices && a.distances == b.distances);
  }
}

TEST(copies_and_near_copies_map_to_their_first_row) {
  const Context context;
  const Matrix rows{{1, 0.0}, {0, 1}, {1, -0.0}, {0, 1}, {1, 1}};
  CHECK(first_copies(rows, context) == (RowIds{0, 1, 0, 1, 4}));

  // A group that is smaller than a list of neighbours, and one that is larger.
  Matrix points = Random(5).matrix(300, 2);
  RowIds expected(300);
  std::iota(expected.begin(), expected.end(), 0);
  for (Index row = 270; row < 300; ++row) {
    expected[row] = row < 273 ? 3 : 8;
    points.row(row) = points.row(expected[row]) + 1e-9 * points.row(row);
  }
  const Adjacency graph = as_graph(NeighborIndex(points, context).search_self(8, context));
  CHECK(first_near_copies(points, graph, context) == expected);
}

TEST(each_component_is_left_with_one_closed_class) {
  Adjacency graph = graph_of({{1}, {0}, {1, 3}, {4}, {3}, {6}, {5}});
  CHECK(connected_components(graph, Context()).of_row == (RowIds{0, 0, 0, 0, 0, 1, 1}));
  CHECK(closed_classes(graph).count == 3 && closed_classes(graph).of_row[2] == -1);
  open_closed_classes(graph);
  CHECK(closed_classes(graph).count == 2 && connected_components(graph, Context()).count == 2);
}

TEST(geodesics_equal_those_of_floyd_and_warshall) {
  const Context context(2);
  const Index size = 120;
  Matrix points = 1e60 * Random(6).matrix(size + 1, 2);
  points.topRows(40).array() += 1e62;
  points.row(size) = points.row(5);
  const Neighbors near =
      NeighborIndex(Rows(points).slice(0, size), context).search_self(7, context);
  Matrix paths = Matrix::Constant(size, size, std::numeric_limits<double>::infinity());
  paths.diagonal().setZero();
  for (Index row = 0; row < size; ++row) {
    for (Index at = 0; at < 7; ++at) {
      paths(row, near.indices(row, at)) = paths(near.indices(row, at), row) =
          near.distances(row, at);
    }
  }
  for (Index via = 0; via < size; ++via) {
    for (Index row = 0; row < size; ++row) {
      paths.row(row) = paths.row(row).array().min(paths(row, via) + paths.row(via).array());
    }
  }

  const Geodesics geodesics(points, 7, context);
  CHECK(geodesics.n_parts() == 2);
  RowIds sources(size);
  std::iota(sources.begin(), sources.end(), 0);
  const Matrix found = geodesics.from(sources, context).cast<double>() * geodesics.unit();
  CHECK(found.col(size) == found.col(5));
  const auto ours = found.leftCols(size).array();
  CHECK((ours == paths.array() || (ours / paths.array() - 1).abs() < 1e-7).all());
  CHECK_THROWS(Geodesics(points, size, context), "distinct rows");
}
