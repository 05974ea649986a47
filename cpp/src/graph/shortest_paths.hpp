#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "lowdim/context.hpp"

namespace lowdim {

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

/// Dijkstra's algorithm on `size` nodes, where `edges(node, visit)` calls `visit(target, length)`
/// for each edge; a length of NaN is no edge. The queue's order is rough, so a node is taken again
/// if a shorter path to it turns up, and the lengths are exact.
template <class Edges>
std::vector<double> shortest_paths(Index size, RowId source, const Edges& edges,
                                   const Context& context) {
  std::vector<double> distances(size, std::numeric_limits<double>::infinity());
  std::vector<char> waiting(size);
  RowIds improved(size + 1);
  RadixQueue queue;
  distances[source] = 0;
  waiting[source] = 1;
  queue.push(0, source);
  for (Index step = 1; !queue.empty(); ++step) {
    if (step % 1024 == 0) context.poll();
    const RowId node = queue.pop();
    if (!waiting[node]) continue;
    waiting[node] = 0;
    // Which edges improve on a path cannot be predicted, so they are listed without a branch.
    const double here = distances[node];
    Index n_improved = 0;
    edges(node, [&](RowId target, double length) {
      const double before = distances[target];
      const double distance = here + length;
      distances[target] = std::min(before, distance);
      improved[n_improved] = target;
      n_improved += Index{distance < before};
    });
    for (Index at = 0; at < n_improved; ++at) {
      waiting[improved[at]] = 1;
      queue.push(static_cast<float>(distances[improved[at]]), improved[at]);
    }
  }
  return distances;
}

}  // namespace lowdim
