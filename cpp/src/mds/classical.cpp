#include "mds/classical.hpp"

#include <cmath>

#include "base/random.hpp"
#include "base/require.hpp"
#include "graph/shortest_paths.hpp"
#include "linalg/classical_scaling.hpp"

namespace lowdim {
namespace {

/// The targets from one item to all, or paths along the known ones where they are unknown.
RowVector targets_from(const ItemPairs& pairs, const DistanceSource::Block& all, RowId source,
                       const Context& context) {
  const RowIds& items = *pairs.items;
  const auto row_of = [&](RowId at) -> RowVector {
    return pairs.distances->between(pairs.distances->block(part_of(items, at, at + 1)), all) *
           pairs.factor;
  };
  RowVector targets = row_of(source);
  targets[source] = 0;
  if (!targets.hasNaN()) return targets;
  const auto edges = [&](RowId from, const auto& visit) {
    context.poll();
    const RowVector lengths = row_of(from);
    for (RowId to = 0; to < lengths.size(); ++to) visit(to, lengths[to]);
  };
  const std::vector<double> paths = shortest_paths(targets.size(), source, edges, context);
  for (Index to = 0; to < targets.size(); ++to) {
    require(std::isfinite(paths[to]), "No chain of known distances joins items ", items[source],
            " and ", items[to], "; map each group alone, or give a distance between them.");
    if (std::isnan(targets[to])) targets[to] = paths[to];
  }
  return targets;
}

}  // namespace

MatrixF classical_start(const ItemPairs& pairs, Index n_components, Index n_landmarks,
                        const Context& context) {
  const auto count = static_cast<Index>(pairs.items->size());
  const RowIds landmarks = Random(0).sample(count, n_landmarks);
  n_landmarks = static_cast<Index>(landmarks.size());
  const DistanceSource::Block all = pairs.distances->block(*pairs.items);
  Matrix targets(n_landmarks, count);
  const auto read_row = [&](Index at, Index) {
    targets.row(at) = targets_from(pairs, all, landmarks[at], context);
  };
  context.parallel_for(n_landmarks, 1, read_row, "classical scaling");
  return landmark_scaling(targets, landmarks, n_components, context).places.cast<float>();
}

}  // namespace lowdim
