#include "lowdim/geodesic.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/magnitude.hpp"
#include "base/require.hpp"
#include "graph/components.hpp"
#include "neighbors/copies.hpp"
#include "neighbors/neighbor_graph.hpp"

namespace lowdim {
namespace {

/// A priority queue for keys that never fall below the last one taken. An entry sits in the bucket
/// of the highest bit in which it differs from that key, so few are ever compared.
/// Keys count to 10 bits, which saves most moves between buckets; equal ones leave in turn.
class RadixQueue {
 public:
  bool empty() const { return size_ == 0; }

  void push(float key, RowId node) {
    std::uint32_t bits = 0;  // Non-negative floats sort as their bits do.
    std::memcpy(&bits, &key, sizeof bits);
    file({bits >> 14, node});
    ++size_;
  }

  RowId pop() {
    if (taken_ == buckets_[0].size()) {
      buckets_[0].clear();
      taken_ = 0;
      auto& first = *std::find_if(buckets_.begin(), buckets_.end(),
                                  [](const auto& bucket) { return !bucket.empty(); });
      last_ = std::numeric_limits<std::uint32_t>::max();
      for (const Entry& entry : first) last_ = std::min(last_, entry.bits);
      for (const Entry& entry : first) file(entry);
      first.clear();
    }
    --size_;
    return buckets_[0][taken_++].node;
  }

 private:
  struct Entry {
    std::uint32_t bits;
    RowId node;
  };

  void file(Entry entry) {
    buckets_[entry.bits == last_ ? 0 : 32 - __builtin_clz(entry.bits ^ last_)].push_back(entry);
  }

  std::array<std::vector<Entry>, 33> buckets_;
  std::uint32_t last_ = 0;
  std::size_t taken_ = 0;  // From the first bucket.
  Index size_ = 0;
};

/// Dijkstra's algorithm. The queue's order is rough, so a node is taken again if a shorter path to
/// it turns up, and the lengths are exact.
std::vector<double> shortest_paths(const Adjacency& graph, RowId source, const Context& context) {
  std::vector<double> distances(graph.size(), std::numeric_limits<double>::infinity());
  std::vector<char> waiting(graph.size());
  RowIds improved(graph.size() + 1);
  RadixQueue queue;
  distances[source] = 0;
  waiting[source] = 1;
  queue.push(0, source);
  for (Index step = 1; !queue.empty(); ++step) {
    if (step % 65536 == 0) context.poll();
    const RowId node = queue.pop();
    if (!waiting[node]) continue;
    waiting[node] = 0;
    // Which edges improve on a path cannot be predicted, so they are listed without a branch.
    const double here = distances[node];
    Index n_improved = 0;
    for (Index edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
      const RowId target = graph.targets[edge];
      const double before = distances[target];
      const double distance = here + graph.values[edge];
      distances[target] = std::min(before, distance);
      improved[n_improved] = target;
      n_improved += Index{distance < before};
    }
    for (Index at = 0; at < n_improved; ++at) {
      waiting[improved[at]] = 1;
      queue.push(static_cast<float>(distances[improved[at]]), improved[at]);
    }
  }
  return distances;
}

}  // namespace

Geodesics::Geodesics(const Adjacency& graph, const Context& context)
    : n_parts_(connected_components(graph, context).count) {
  const Adjacency both_ways = symmetrized(graph, context);
  const RowIds order = breadth_first(both_ways, context);
  Adjacency local = renumbered(both_ways, order, context);
  const double factor = unit_factor(*std::max_element(local.values.begin(), local.values.end()));
  for (double& length : local.values) length *= factor;
  unit_ = 1 / factor;
  nodes_ = positions_in(order);
  graph_ = std::make_shared<const Adjacency>(std::move(local));
}

Geodesics::Geodesics(const Rows& points, Index n_neighbors, const Context& context) {
  const RowIds firsts = first_copies(points, context);
  const RowIds distinct = own_firsts(firsts);
  require(n_neighbors < static_cast<Index>(distinct.size()), "n_neighbors=", n_neighbors,
          " needs at least ", n_neighbors + 1, " distinct rows, got ", distinct.size(),
          "; lower n_neighbors.");
  const NeighborIndex index(points.subset(distinct), context);
  *this = Geodesics(neighbor_graph(index.search_self(n_neighbors, context), n_neighbors), context);
  RowIds nodes(points.rows());
  for (RowId row = 0, next = 0; row < points.rows(); ++row) {
    nodes[row] = firsts[row] == row ? nodes_[next++] : nodes[firsts[row]];
  }
  nodes_ = std::move(nodes);
}

MatrixF Geodesics::from(const RowIds& sources, const Context& context) const {
  MatrixF out(sources.size(), nodes_.size());
  const auto body = [&](Index at, Index) {
    const std::vector<double> distances = shortest_paths(*graph_, nodes_.at(sources[at]), context);
    for (Index point = 0; point < out.cols(); ++point) {
      out(at, point) = static_cast<float>(distances[nodes_[point]]);
    }
  };
  context.parallel_for(out.rows(), 1, body, "shortest paths");
  return out;
}

}  // namespace lowdim
