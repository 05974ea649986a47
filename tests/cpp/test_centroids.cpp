#include "sheets.hpp"
#include "space/centroids.hpp"
#include "space/kmeans.hpp"

using namespace lowdim;

TEST(only_a_noisy_sheet_gets_centroids_and_they_are_flat) {
  const Context context(2);
  const CentroidOptions options{{200, 4, 32, 2000}, Centroids::if_noisy, 1000, 2};
  CHECK(!choose_clusters(Points(Cylinder(4000).rows), options, context));
  const Points noisy(Cylinder(4000, 0.08).rows);
  const std::optional<Labels> clusters = choose_clusters(noisy, options, context);
  CHECK(clusters && roughness(noisy, 2, context) > kFlat);
  CHECK_AT_MOST(roughness(Points(centroids_of(noisy, clusters.value(), context)), 2, context),
                kFlat);
}
