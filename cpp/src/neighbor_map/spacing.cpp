#include "neighbor_map/spacing.hpp"

#include <cmath>

#include "base/quantile.hpp"
#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "knn_graph/affinities.hpp"
#include "knn_graph/gaps.hpp"

namespace lowdim::neighbor_map {

Vector spacings_of(const Adjacency& lists, const Context& context) {
  Vector means(lists.size());
  context.parallel_for(lists.size(), 4096, [&](Index begin, Index end) {
    for (Index node = begin; node < end; ++node)
      means[node] = (lists.row_values(node) / static_cast<double>(lists.row(node).size())).sum();
  });
  return means;
}

double remoteness(double distance, IdRange near, const Vector& spacings, Metric metric) {
  // A row that is related to nothing, or that copies such a row, is beyond every bound.
  if (std::isinf(as_length(distance == 0 ? spacings[near[0]] : distance, metric)))
    return kRemoteRatio * kRemoteRatio;
  if (distance == 0) return 0;
  const Vector around =
      Vector::NullaryExpr(near.size(), [&](Index at) { return spacings[near[at]]; });
  const double ratio = std::min(distance / quantile_of(around, 0.5), 1e300);
  return affinity_power(metric) == 2 ? ratio : std::sqrt(ratio);
}

double novelty_unit(const Adjacency& lists, const Vector& spacings, Metric metric,
                    const Context& context) {
  const RowIds sample = Random(0).sample(lists.size(), 10'000);
  Vector values(count_of(sample));
  context.parallel_for(values.size(), 512, [&](Index begin, Index end) {
    for (Index at = begin; at < end; ++at) {
      const RowId node = sample[at];
      values[at] = remoteness(lists.row_values(node)[0], lists.row(node), spacings, metric);
    }
  });
  const auto is_gross = [](double value) { return value > kRemoteRatio; };
  values.conservativeResize(std::remove_if(values.begin(), values.end(), is_gross) -
                            values.begin());
  // A margin, so that rounding does not flag rows that all tie, as on a grid.
  const double unit = values.size() > 0 ? (1 + 1e-6) * quantile_of(values, 0.99) : 0;
  return unit > 0 ? unit : 1;
}

}  // namespace lowdim::neighbor_map
