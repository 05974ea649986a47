#include "lle/patch_sizes.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "graph/components.hpp"
#include "space/centroids.hpp"
#include "space/patch.hpp"

namespace lowdim::lle {
namespace {

constexpr Index kSizeProbes = 150;

/// The share of the variance of a row's first `count` neighbours that lies outside their plane.
double roughness_of_first(Patch& patch, const Rows& points, IdRange list, Index count,
                          Index dimension) {
  patch.gather(points, {list.first, list.first + count}, points, list[0]);
  patch.decompose(0);
  return patch.share_outside(dimension);
}

double median_roughness(const Rows& points, const Adjacency& lists, Index count, Index dimension,
                        const Context& context) {
  std::vector<double> shares(lists.size());
  context.parallel_for(lists.size(), 16, [&](Index begin, Index end) {
    Patch patch;
    for (Index at = begin; at < end; ++at) {
      shares[at] = roughness_of_first(patch, points, lists.row(at), count, dimension);
    }
  });
  const auto middle = shares.begin() + lists.size() / 2;
  std::nth_element(shares.begin(), middle, shares.end());
  return *middle;
}

/// The longest of the rising `lengths` whose patch is not above `bearable`, or else the flattest.
Index contracted(Patch& patch, const Rows& points, IdRange list, const std::vector<Index>& lengths,
                 Index dimension, double bearable) {
  Index best = lengths[0];
  double least = 1;
  for (auto length = lengths.rbegin(); length != lengths.rend() && least > bearable; ++length) {
    const double share = roughness_of_first(patch, points, list, *length, dimension);
    if (share >= least) continue;
    best = *length;
    least = share;
  }
  return best;
}

}  // namespace

Index grow_patches(const StableIndex& index, Adjacency& graph, Index dimension, Index fewest,
                   Index most, const Context& context) {
  const Rows& points = index.points();
  if (points.cols() <= dimension || most <= fewest) return fewest;
  const RowIds probes = Random(0).sample(points.rows(), kSizeProbes);
  const Adjacency trial = index.nearest({index.points().select(probes), probes}, most, context);
  std::vector<Index> lengths;
  std::vector<double> shares;
  for (const Index halves : {2, 3, 4, 6, 8}) {
    if (fewest * halves / 2 > most) break;
    lengths.push_back(fewest * halves / 2);
    shares.push_back(median_roughness(points, trial, lengths.back(), dimension, context));
    if (shares.back() < kSmooth) break;
  }
  const double enough = kMedianSpread * *std::min_element(shares.begin(), shares.end());
  std::size_t chosen = 0;
  while (shares[chosen] > enough) ++chosen;
  if (chosen == 0) return fewest;
  lengths.resize(chosen + 1);

  const Adjacency wide = index.nearest(index.everyone(), lengths.back(), context);
  std::vector<Index> counts(wide.size());
  context.parallel_for(wide.size(), patches_per_chunk(points, wide), [&](Index begin, Index end) {
    Patch patch;
    for (Index row = begin; row < end; ++row) {
      counts[row] =
          contracted(patch, points, wide.row(row), lengths, dimension, 2 * shares[chosen]);
    }
  });
  Adjacency grown;
  for (Index row = 0; row < wide.size(); ++row) {
    for (Index at = 0; at < counts[row]; ++at)
      grown.add(wide.row(row)[at], wide.row_values(row)[at]);
    grown.end_row();
  }
  if (connected_components(grown, context).count > 1) return fewest;
  graph = std::move(grown);
  return lengths.back();
}

}  // namespace lowdim::lle
