#include "neighbor_map/coarsening.hpp"

#include <algorithm>
#include <array>

#include "base/prefetch.hpp"
#include "base/row_ids.hpp"
#include "kernels/forces.hpp"
#include "neighbor_map/plan.hpp"
#include "neighbors/cells.hpp"

namespace lowdim::neighbor_map {
namespace {

/// Nearly every node lists a seed, or a node that does.
constexpr int kJoiningRounds = 3;

/// The parent of the node's most probable neighbour among those that have one, or -1.
RowId best_parent(const Adjacency& graph, const RowIds& parents, Index node) {
  RowId best = -1;
  // A weaker edge may lead from a small cluster without a seed to another cluster.
  double most = 0.1 / static_cast<double>(graph.row(node).size() + 1);
  for (Index edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
    if (graph.values[edge] <= most || parents[graph.targets[edge]] < 0) continue;
    most = graph.values[edge];
    best = parents[graph.targets[edge]];
  }
  return best;
}

/// The heaviest edges between the parents. Short lists are filled up with weights of 0.
Adjacency between_parents(const Adjacency& graph, const RowIds& parents, const Context& context) {
  const Runs members(parents, graph.size());
  const Index size = members.size();
  constexpr Index length = kCoarseNeighbors;
  Adjacency coarse{std::vector<Index>(size + 1), RowIds(size * length),
                   std::vector<double>(size * length)};
  for (Index at = 0; at <= size; ++at) coarse.offsets[at] = at * length;
  context.parallel_for(size, size / 256 + 128, [&](Index begin, Index end) {
    std::vector<float> sums(size);
    RowIds met;
    std::vector<std::pair<float, RowId>> heaviest;
    for (auto parent = static_cast<RowId>(begin); parent < end; ++parent) {
      met.clear();
      for (const RowId node : members[std::min<Index>(parent + 1, end - 1)])
        prefetch_row(graph, node);
      for (const RowId node : members[parent]) {
        for (Index edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
          met.push_back(parents[graph.targets[edge]]);
          sums[met.back()] += static_cast<float>(graph.values[edge]);
        }
      }
      sums[parent] = 0;
      heaviest.resize(met.size() + 1);
      Index count = 0;
      for (const RowId other : met) {
        heaviest[count] = {-sums[other], other};
        count += Index{sums[other] > 0};
        sums[other] = 0;
      }
      const auto first = heaviest.begin();
      if (count > length) std::nth_element(first, first + length, first + count);
      count = std::min(count, length);
      std::sort(first, first + count);
      for (Index at = 0; at < length; ++at) {
        coarse.targets[parent * length + at] = at < count ? heaviest[at].second : parent;
        coarse.values[parent * length + at] = at < count ? -heaviest[at].first : 0;
      }
      // A cluster that is one coarse node stays nearly free of the others.
      auto weights = coarse.row_values(parent);
      weights /= std::max(weights.sum(), 0.25 * static_cast<double>(members[parent].size()));
    }
  });
  return coarse;
}

/// `Axes` is 0 if their number is known only at run time.
template <Index Axes>
void average_neighbors(const MatrixF& places, const Adjacency& graph, Index begin, Index end,
                       MatrixF& means) {
  const Index m = Axes > 0 ? Axes : places.cols();
  std::array<float, (Axes > 0 ? Axes : kernels::kMostComponents)> shift{};
  for (Index node = begin; node < end; ++node) {
    const float* own = places.data() + node * m;
    std::fill_n(shift.begin(), m, 0.0f);
    for (Index edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
      const float* other = places.data() + graph.targets[edge] * m;
      const auto weight = static_cast<float>(graph.values[edge]);
      for (Index c = 0; c < m; ++c) shift[c] += weight * (other[c] - own[c]);
    }
    for (Index c = 0; c < m; ++c) means(node, c) = own[c] + shift[c];
  }
}

}  // namespace

Coarsening coarsened(const Adjacency& graph, Index ratio, Random random, const Context& context) {
  Coarsening coarse{RowIds(graph.size(), -1), {}, {}};
  const auto make_seed = [&](RowId node) {
    coarse.parents[node] = static_cast<RowId>(coarse.seeds.size());
    coarse.seeds.push_back(node);
  };
  // One from each run of nodes, so that their number is sure.
  for (Index first = 0; first + ratio <= graph.size(); first += ratio)
    make_seed(static_cast<RowId>(first + random.below(ratio)));
  for (int round = 0; round < kJoiningRounds; ++round) {
    const RowIds before = coarse.parents;
    context.parallel_for(graph.size(), 4096, [&](Index begin, Index end) {
      for (Index node = begin; node < end; ++node) {
        if (before[node] < 0) coarse.parents[node] = best_parent(graph, before, node);
      }
    });
  }
  for (RowId node = 0; node < graph.size(); ++node) {
    if (coarse.parents[node] < 0) make_seed(node);
  }
  coarse.graph = between_parents(graph, coarse.parents, context);
  return coarse;
}

MatrixF restricted(const MatrixF& places, const Coarsening& coarse) {
  MatrixF sums = MatrixF::Zero(coarse.graph.size(), places.cols());
  Eigen::VectorXf counts = Eigen::VectorXf::Zero(sums.rows());
  for (Index node = 0; node < places.rows(); ++node) {
    sums.row(coarse.parents[node]) += places.row(node);
    counts[coarse.parents[node]] += 1;
  }
  return counts.cwiseInverse().asDiagonal() * sums;
}

MatrixF smoothed(MatrixF places, const Adjacency& graph, Index n_rounds, const Context& context) {
  const auto average = places.cols() == 2 ? average_neighbors<2> : average_neighbors<0>;
  MatrixF means(places.rows(), places.cols());
  for (Index round = 0; round < n_rounds; ++round) {
    context.parallel_for(graph.size(), 1024, [&](Index begin, Index end) {
      average(places, graph, begin, end, means);
    });
    places.swap(means);
  }
  return places;
}

}  // namespace lowdim::neighbor_map
