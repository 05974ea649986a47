// The difference of the distances to two far rows runs across a sheet like a coordinate, and the
// rows near its median divide it. A maximum flow then finds the narrowest passage among those.

#include "eigs/separator.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace lowdim::eigs {
namespace {

/// Fills `steps` with the distances from `root`, or from their first row in other components.
/// Returns the farthest row of the largest component.
RowId count_steps(const Adjacency& pattern, RowId root, RowIds& steps) {
  const auto size = static_cast<RowId>(pattern.size());
  steps.assign(size + 1, -1);
  steps[size] = 0;
  RowIds queue(size + 1);
  RowId end = 0;
  RowId farthest = root;
  for (RowId largest = 0, unseen = 0; end < size; root = unseen) {
    const RowId begin = end;
    steps[queue[end++] = root] = 0;
    for (RowId at = begin; at < end; ++at) {
      if (at + 6 < end) __builtin_prefetch(pattern.row(queue[at + 6]).first);
      const RowId next = steps[queue[at]] + 1;
      for (const RowId listed : pattern.row(queue[at])) {
        // Without branches, which could not be predicted.
        const RowId target = std::min(listed, size);
        const RowId fresh = RowId{steps[target] < 0};
        queue[end] = target;
        end += fresh;
        steps[target] += fresh * (next + 1);
      }
    }
    if (end - begin > largest) farthest = queue[end - 1];
    largest = std::max(largest, end - begin);
    while (unseen < size && steps[unseen] >= 0) ++unseen;
  }
  steps.pop_back();
  return farthest;
}

/// The rows with low <= a - b <= high. An edge changes a - b by at most 2, so they divide the rest.
struct Band {
  const RowIds* a = nullptr;
  const RowIds* b = nullptr;
  RowId low = 0;
  RowId high = 0;
  double density = 0;  // The rows for each value.
};

Band middle_band(const RowIds& a, const RowIds& b) {
  const RowId offset = *std::max_element(b.begin(), b.end());
  RowIds below(offset + *std::max_element(a.begin(), a.end()) + 3);
  for (std::size_t row = 0; row < a.size(); ++row) ++below[a[row] - b[row] + offset + 1];
  std::partial_sum(below.begin(), below.end(), below.begin());
  const RowId size = below.back();
  auto low = static_cast<RowId>(std::upper_bound(below.begin(), below.end(), size / 2) -
                                below.begin() - 1);
  RowId high = low + 1;
  for (int step = 0; step < 4; ++step) {
    if (low > 0 && below[low - 1] > size / 3) --low;
    if (high + 2 < static_cast<RowId>(below.size()) && size - below[high + 2] > size / 3) ++high;
  }
  return {&a, &b, low - offset, high - offset, (below[high + 1] - below[low]) / (high - low + 1.0)};
}

/// The most paths from low to high through the rows between that share no row (Menger's theorem).
/// A search state is a row's entrance, 2 * row, or its exit, 2 * row + 1.
class DisjointPaths {
 public:
  DisjointPaths(const Adjacency& pattern, const std::vector<Side>& sides) {
    RowIds places(pattern.size());
    for (RowId row = 0; row < pattern.size(); ++row) {
      places[row] = static_cast<RowId>(rows_.size());
      if (sides[row] == Side::between) rows_.push_back(row);
    }
    for (const RowId row : rows_) {
      std::array<bool, 3> touches{};
      for (const RowId target : pattern.row(row)) {
        if (target >= pattern.size()) continue;
        touches[static_cast<int>(sides[target])] = true;
        if (sides[target] == Side::between) band_.targets.push_back(places[target]);
      }
      band_.end_row();
      if (touches[static_cast<int>(Side::low)]) starts_.push_back(places[row]);
      is_end_.push_back(touches[static_cast<int>(Side::high)]);
    }
    previous_.assign(rows_.size(), kNone);
  }

  /// Searches from all starts at once, and takes a further path from each that finds one.
  bool add_paths() {
    parents_.assign(2 * rows_.size(), kNone);
    std::vector<char> served(rows_.size());
    std::vector<std::pair<RowId, RowId>> queue;  // A state, and the start that reached it.
    const auto reach = [&](RowId state, RowId parent, RowId start) {
      if (parents_[state] != kNone) return;
      parents_[state] = parent;
      queue.emplace_back(state, start);
    };
    for (const RowId start : starts_) reach(2 * start, kOutside, start);
    bool added = false;
    for (std::size_t at = 0; at < queue.size(); ++at) {
      const auto [state, start] = queue[at];
      const RowId row = state / 2;
      if (served[start]) continue;
      if (state % 2 == 0) {
        if (previous_[row] == kNone) reach(state + 1, state, start);
        if (previous_[row] >= 0) reach(2 * previous_[row] + 1, state, start);
      } else if (is_end_[row]) {
        reroute(state);
        served[start] = 1;
        added = true;
      } else {
        if (previous_[row] != kNone) reach(state - 1, state, start);
        for (const RowId target : band_.row(row)) reach(2 * target, state, start);
      }
    }
    return added;
  }

  /// After a search that found nothing: the rows that it could enter but not leave stay between.
  void narrow(std::vector<Side>& sides) const {
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      sides[rows_[at]] = parents_[2 * at + 1] != kNone ? Side::low
                         : parents_[2 * at] != kNone   ? Side::between
                                                       : Side::high;
    }
  }

 private:
  static constexpr RowId kNone = -1;
  static constexpr RowId kOutside = -2;

  void reroute(RowId state) {
    for (; state != kOutside; state = parents_[state]) {
      if (state % 2 == 1) continue;
      const RowId parent = parents_[state];
      previous_[state / 2] = parent == kOutside    ? kOutside
                             : parent == state + 1 ? kNone
                                                   : parent / 2;
    }
  }

  RowIds rows_;
  Adjacency band_;
  RowIds starts_;
  std::vector<bool> is_end_;
  RowIds previous_;  // The row before this one on its path.
  RowIds parents_;
};

}  // namespace

std::vector<Side> bisect(const Adjacency& pattern, const Context& context) {
  // Two opposite rows, then the row that is farthest from both, and its opposite.
  std::array<RowIds, 4> steps;
  auto root = static_cast<RowId>(pattern.size() - 1);
  for (std::size_t at = 0; at < steps.size(); ++at) {
    context.poll();
    root = count_steps(pattern, root, steps[at]);
    for (RowId row = 0; at == 1 && row < pattern.size(); ++row) {
      if (std::min(steps[0][row], steps[1][row]) > std::min(steps[0][root], steps[1][root]))
        root = row;
    }
  }
  Band best;
  for (std::size_t a = 0; a < steps.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const Band band = middle_band(steps[a], steps[b]);
      if (!best.a || band.density < best.density) best = band;
    }
  }
  std::vector<Side> sides(pattern.size());
  for (Index row = 0; row < pattern.size(); ++row) {
    const RowId key = (*best.a)[row] - (*best.b)[row];
    sides[row] = key < best.low ? Side::low : key > best.high ? Side::high : Side::between;
  }
  DisjointPaths paths(pattern, sides);
  while (paths.add_paths()) context.poll();
  paths.narrow(sides);
  return sides;
}

}  // namespace lowdim::eigs
