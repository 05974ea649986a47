#include <algorithm>

#include "base/random.hpp"
#include "check.hpp"
#include "clustering/leiden.hpp"
#include "knn_graph/heat_kernel.hpp"
#include "lowdim/clustering.hpp"

using namespace lowdim;

namespace {

/// Normal clouds of 1,200, 500 and 100 rows, and one outlier.
Matrix three_clouds() {
  Random random(1);
  Matrix rows = Matrix::NullaryExpr(1801, 4, [&] { return random.normal(); });
  rows.col(0).segment(1200, 500).array() += 9;
  rows.col(1).segment(1700, 100).array() += 12;
  rows(1800, 2) = 500;
  return rows;
}

}  // namespace

TEST(leiden_finds_the_cliques_of_a_ring) {
  Adjacency ring;
  for (RowId node = 0; node < 60; ++node) {
    for (RowId other = 0; other < 60; ++other) {
      const bool is_next = (node + 1) % 60 == other || (other + 1) % 60 == node;
      if (other != node && (other / 6 == node / 6 || is_next)) ring.add(other, 1);
    }
    ring.end_row();
  }
  const Vector volumes = row_sums(ring);
  const Labels found = clustering::leiden(ring, volumes, {1 / volumes.sum()}, Random(0), Context());
  for (RowId node = 0; node < 60; ++node) CHECK(found.of_row[node] == node / 6);
}

TEST(clouds_are_clusters_on_any_number_of_threads) {
  const Matrix rows = three_clouds();
  const ClusteringFit fit = fit_clustering(rows, {}, Context(3));
  RowIds expected(1801, 0);
  std::fill_n(expected.begin() + 1200, 500, 1);
  std::fill_n(expected.begin() + 1700, 100, 2);
  expected.back() = -1;
  CHECK(fit.clusters.parts().labels == expected);
  CHECK(fit.levels == fit_clustering(rows, {}, Context(1)).levels);
  const Matrix moved = rows.array() + 0.01;
  CHECK(fit.clusters.predict(moved, Context(3)) == expected);
}

TEST(a_graph_from_elsewhere_gives_the_clusters_of_the_rows) {
  const Matrix rows = three_clouds();
  const Context context(2);
  const Adjacency lists = NeighborGraph(rows, {}, context).edges();
  ClusteringOptions options;
  options.neighbors.emplace(lists.offsets, lists.targets, lists.values, context);
  const RowMajor<RowId> levels = fit_clustering(rows, {}, context).levels;
  CHECK(fit_clustering(Rows(), options, context).levels == levels);
  CHECK(fit_clustering(rows, options, context).levels == levels);

  const Matrix other = Random(2).matrix(1801, 4);
  CHECK_THROWS(fit_clustering(other, options, context), "stale");
}

TEST(small_groups_and_copies_are_clusters_but_steps_are_no_gaps) {
  Random random(3);
  const auto cloud = [&](Index size) -> Matrix {
    return Matrix::NullaryExpr(size, 3, [&] { return random.normal(); });
  };
  const Context context(2);
  Matrix small = cloud(12);
  small.bottomRows(6).array() += 100;
  CHECK(fit_clustering(small, {}, context).clusters.n_clusters() == 2);

  Matrix piled = cloud(600);
  piled.bottomRows(200).setConstant(20);
  CHECK(fit_clustering(piled, {}, context).clusters.parts().labels.back() == 1);

  Matrix rated = cloud(1500);
  rated.col(2) = 2 * rated.col(2).array().round();
  CHECK(fit_clustering(rated, {}, context).clusters.n_clusters() == 1);

  Matrix repeated = cloud(100).replicate(8, 1) + 1e-6 * cloud(800);
  CHECK(fit_clustering(repeated, {}, context).clusters.n_clusters() == 1);
}
