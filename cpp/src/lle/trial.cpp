#include "lle/trial.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "lle/lengths.hpp"
#include "spectral/plan.hpp"

namespace lowdim::lle {

double trial_recall(const Points& points, Index dimension, const Context& context) {
  const Index count = std::max(spectral::kUsualNeighbors, 2 * dimension);
  const StableIndex index(points.select(Random(0).sample(points.size(), spectral::kMeasuredRows)));
  const Adjacency graph = index.nearest(index.everyone(), count, context);
  const std::vector<RowIds> parts = connected_components(graph, context).members();
  const RowIds& largest = *std::max_element(
      parts.begin(), parts.end(), [](const auto& a, const auto& b) { return a.size() < b.size(); });
  if (count_of(largest) < 8 * count) return 0;
  const Adjacency part = among(graph, largest);
  const Matrix places =
      with_lengths_restored(part, dimension, usual_lengths(dimension), context).places;
  return Yardstick(index, part, {count, part.size()}, context).measure(places, context).recall;
}

}  // namespace lowdim::lle
