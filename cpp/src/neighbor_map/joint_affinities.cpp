#include "neighbor_map/joint_affinities.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/ordered_sum.hpp"
#include "base/prefetch.hpp"
#include "base/require.hpp"
#include "base/row_ids.hpp"

namespace lowdim::neighbor_map {
namespace {

using kernels::kFanOut;

/// Rows are sorted by length within runs of this many, which are still close in memory.
constexpr Index kSortedRun = 128 * kFanOut;
/// A weight needs four bits of its edge's word for the exponent.
constexpr Index kMostNodes = Index{1} << 28;

/// The leading bits of an edge's word, rounded.
std::uint32_t weight_bits(float weight, std::uint32_t target_mask) {
  const float shifted = weight + kernels::kLeastWeight;
  std::uint32_t bits = 0;
  std::memcpy(&bits, &shifted, sizeof bits);
  const std::uint64_t own = shifted < 2 ? bits << kernels::kSharedWeightBits : 0xffffffffU;
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(own + target_mask / 2, 0xffffffffU)) &
         ~target_mask;
}

/// The one position of `id` in a list, or -1. Without a branch, so that it is vectorised.
RowId position_of(IdRange list, RowId id) {
  RowId found = 0;
  for (RowId at = 0; at < static_cast<RowId>(list.size()); ++at)
    found |= (at + 1) & -RowId{list[at] == id};
  return found - 1;
}

}  // namespace

/// The graph with its nodes numbered by the near order, so that what follows stays in the cache.
struct JointAffinities::Sums {
  Sums(const Adjacency& graph, const RowIds& order, const Context& context)
      : offsets(order.size() + 1),
        targets(aligned_array<RowId>(graph.offsets.back())),
        weights(aligned_array<float>(graph.offsets.back())),
        n_listed(order.size()),
        n_gained(order.size()) {
    for (Index at = 0; at < graph.size(); ++at)
      offsets[at + 1] = offsets[at] + graph.row(order[at]).size();
    const RowIds places = positions_in(order);
    context.parallel_for(graph.size(), 1024, [&](Index begin, Index end) {
      for (Index at = begin; at < end; ++at) {
        prefetch_row(graph, order[std::min(at + 6, end - 1)]);
        const Index first = graph.offsets[order[at]] - offsets[at];
        for (Index edge = offsets[at]; edge < offsets[at + 1]; ++edge) {
          targets[edge] = places[graph.targets[first + edge]];
          weights[edge] = static_cast<float>(graph.values[first + edge]);
        }
      }
    });
  }

  IdRange row(Index at) const {
    return {targets.get() + offsets[at], targets.get() + offsets[at + 1]};
  }

  std::vector<Index> offsets;
  AlignedArray<RowId> targets;
  /// In the end, of each edge and its reverse. It is negative if that is not listed, and 0 if too
  /// weak to count.
  AlignedArray<float> weights;
  RowIds n_listed;
  /// The edges that each node gains by reversal.
  std::vector<std::atomic<RowId>> n_gained;
};

JointAffinities::JointAffinities(Adjacency probabilities, const RowIds& near_order,
                                 const Context& context)
    : order_(all_rows(probabilities.size())) {
  require(size() <= kMostNodes, "A map holds at most ", kMostNodes, " distinct rows, got ", size(),
          "; fit a sample, and transform the rest.");
  while (target_mask_ < size() - 1) target_mask_ = 2 * target_mask_ + 1;
  Sums sums(std::exchange(probabilities, {}), near_order, context);
  AlignedArray<float> own = std::exchange(sums.weights, aligned_array<float>(sums.offsets.back()));
  const auto add_reverses = [&](Index begin, Index end) {
    double total = 0;
    for (auto node = static_cast<RowId>(begin); node < end; ++node) {
      for (Index edge = sums.offsets[node]; edge < sums.offsets[node + 1]; ++edge) {
        const RowId target = sums.targets[edge];
        // A short list is filled up with the node itself.
        const RowId back = target == node ? -1 : position_of(sums.row(target), node);
        const float weight = own[edge] + (back >= 0 ? own[sums.offsets[target] + back] : 0);
        sums.weights[edge] = 0;
        if (weight < kernels::kLeastWeight || target == node) continue;
        sums.weights[edge] = back >= 0 ? weight : -weight;
        ++sums.n_listed[node];
        if (back < 0) sums.n_gained[target].fetch_add(1, std::memory_order_relaxed);
        total += back >= 0 ? weight : 2 * weight;
      }
    }
    return total;
  };
  total_ = ordered_sum(size(), 1024, 0.0, add_reverses, context);
  own.reset();
  cut_slices(sums, context);
  fill_slices(sums, context);
  order_ = picked(near_order, std::move(order_));
}

void JointAffinities::cut_slices(const Sums& sums, const Context& context) {
  const auto length = [&](RowId node) { return sums.n_listed[node] + sums.n_gained[node]; };
  context.parallel_for(size(), kSortedRun, [&](Index begin, Index end) {
    std::vector<std::pair<RowId, RowId>> run;
    for (Index at = begin; at < end; ++at) run.emplace_back(-length(order_[at]), order_[at]);
    std::sort(run.begin(), run.end());
    for (Index at = begin; at < end; ++at) order_[at] = run[at - begin].second;
  });
  for (Index first = 0; first < size(); first += kFanOut)
    offsets_.push_back(offsets_.back() + kFanOut * length(order_[first]));
}

void JointAffinities::fill_slices(const Sums& sums, const Context& context) {
  edges_ = aligned_array<std::uint32_t>(n_words() + 1);
  const RowIds rows = positions_in(order_);
  const auto word = [&](Index row, Index rank) -> std::uint32_t& {
    return edges_[offsets_[row / kFanOut] + rank * kFanOut + row % kFanOut];
  };
  // The rank at which each row's next gained edge goes.
  std::vector<std::atomic<RowId>> ends(size());
  context.parallel_for(size(), kSortedRun, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row)
      ends[row].store(sums.n_listed[order_[row]], std::memory_order_relaxed);
    const Index last = offsets_[(end + kFanOut - 1) / kFanOut];
    std::fill(&edges_[offsets_[begin / kFanOut]], &edges_[last], static_cast<std::uint32_t>(begin));
  });
  context.parallel_for(size(), 1024, [&](Index begin, Index end) {
    const std::vector<Index>& offsets = sums.offsets;
    for (Index row = begin; row < end; ++row) {
      Index rank = 0;
      for (Index edge = offsets[order_[row]]; edge < offsets[order_[row] + 1]; ++edge) {
        if (sums.weights[edge] == 0) continue;
        const std::uint32_t bits = weight_bits(std::abs(sums.weights[edge]), target_mask_);
        const RowId other = rows[sums.targets[edge]];
        word(row, rank++) = bits | static_cast<std::uint32_t>(other);
        if (sums.weights[edge] > 0) continue;
        word(other, ends[other].fetch_add(1, std::memory_order_relaxed)) =
            bits | static_cast<std::uint32_t>(row);
      }
    }
  });
  // The gained edges came in the order of the threads, which must not show in the rounding.
  context.parallel_for(size(), 1024, [&](Index begin, Index end) {
    std::vector<std::uint32_t> gained;
    for (Index row = begin; row < end; ++row) {
      const Index first = sums.n_listed[order_[row]];
      const Index last = ends[row];
      gained.clear();
      for (Index rank = first; rank < last; ++rank) gained.push_back(word(row, rank));
      std::sort(gained.begin(), gained.end());
      for (Index rank = first; rank < last; ++rank) word(row, rank) = gained[rank - first];
    }
  });
}

}  // namespace lowdim::neighbor_map
