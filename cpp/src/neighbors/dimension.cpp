#include "neighbors/dimension.hpp"

#include <cmath>

#include "base/random.hpp"
#include "base/require.hpp"
#include "neighbors/copies.hpp"
#include "neighbors/method.hpp"

namespace lowdim {
namespace {

/// With `at_most`, fewer neighbours are used where the distinct rows are too few.
double dimension_without_copies(const Rows& points, Index n_neighbors, bool at_most,
                                const Context& context) {
  RowIds kept = own_firsts(first_copies(points, context));
  while (true) {
    const auto size = static_cast<Index>(kept.size());
    if (at_most && size <= 2) return static_cast<double>(size - 1);
    require(size > 1, "All ", points.rows(), " rows are equal, so they have no dimension.");
    require(at_most || size > n_neighbors, "n_neighbors=", n_neighbors, " needs at least ",
            n_neighbors + 1, " distinct rows, got ", size, "; lower n_neighbors.");
    const Index count = std::min(n_neighbors, size - 1);
    const Rows distinct = points.subset(kept);
    const Adjacency graph = as_graph(NeighborIndex(distinct, context).search_self(count, context));
    RowIds fewer = own_firsts(first_near_copies(distinct, graph, context));
    // A few near copies are not worth another search: each biases its own row alone.
    if (static_cast<Index>(fewer.size()) <= n_neighbors ||
        2000 * (kept.size() - fewer.size()) < kept.size()) {
      return likeliest_dimension(graph);
    }
    for (RowId& id : fewer) id = kept[id];
    kept = std::move(fewer);
  }
}

}  // namespace

double likeliest_dimension(const Adjacency& graph) {
  // 1 / dimension = the mean of log(T_k / T_j) over j < k, where T_j is the j-th distance.
  double sum = 0;
  double count = 0;
  for (Index row = 0; row < graph.size(); ++row) {
    const auto distances = graph.row_values(row);
    const double inverse_farthest = 1 / distances[distances.size() - 1];
    double ratios = 1;
    for (Index at = 0; at + 1 < distances.size(); ++at) {
      const double ratio = distances[at] * inverse_farthest;
      if (!(ratio > 1e-100)) continue;
      ratios *= ratio;
      ++count;
      if (ratios < 1e-100) {
        sum -= std::log(ratios);
        ratios = 1;
      }
    }
    sum -= std::log(ratios);
  }
  return sum > 1e-12 * count ? count / sum : std::numeric_limits<double>::infinity();
}

double sampled_dimension(const Rows& points, Index n_samples, const Context& context) {
  const Matrix sample = points.gather(Random(0).sample(points.rows(), n_samples));
  return dimension_without_copies(sample, 10, true, context);
}

double intrinsic_dimension(const Rows& points, Index n_neighbors, const Context& context) {
  require(n_neighbors >= 2, "n_neighbors must be at least 2, got ", n_neighbors, ".");
  const double dimension = dimension_without_copies(points, n_neighbors, false, context);
  require(std::isfinite(dimension), "Each row's n_neighbors=", n_neighbors, " neighbours are all ",
          "equally far, which supports no estimate of the dimension; raise n_neighbors.");
  return dimension;
}

}  // namespace lowdim
