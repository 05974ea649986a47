#include "loss/level_edges.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/pairs.hpp"

namespace lowdim {
namespace {

/// The squared stress that levels add falls with the square of their number.
constexpr Index kCommonLevels = 2048;
/// Of the dissimilarities within a level, for when far items set the range.
constexpr double kWidestRatio = 1.02;
/// The ties together have about this many bins.
constexpr Index kTieBins = Index{1} << 15;
constexpr Index kMostBins = 2048;

}  // namespace

LevelEdges::LevelEdges(std::vector<double> sample) : edges{-HUGE_VAL}, values{0}, bins{{0, 1}} {
  const auto add_level = [&](double edge, double value, Index n_bins) {
    edges.push_back(edge);
    values.push_back(value);
    bins.push_back({bins.back().first + bins.back().count, static_cast<std::uint32_t>(n_bins)});
  };
  std::sort(sample.begin(), sample.end());
  const auto size = static_cast<Index>(sample.size());
  const auto run_end = [&](Index at) {
    return std::upper_bound(sample.begin() + at, sample.end(), sample[at]) - sample.begin();
  };
  const Index usual = std::max<Index>(2, size / kCommonLevels);
  const auto is_tie = [&](Index at) {
    return at + usual <= size && sample[at + usual - 1] == sample[at];
  };
  // A level that spanned the gap between two groups would pull them together.
  const double widest = (sample.back() - sample.front()) / kCommonLevels;
  const auto is_near = [&](double first, double value) {
    const bool is_crowded = static_cast<Index>(bins.size()) > 8 * kCommonLevels;
    return value - first <= widest && (value <= kWidestRatio * first || is_crowded);
  };
  double edge = 0;
  for (Index at = 0; at < size; ++n_sampled) {
    const double first = sample[at];
    Index end = run_end(at);
    if (is_tie(at)) {
      // What the sample missed on either side of a tie is no part of it.
      const double above = std::nextafter(first, HUGE_VAL);
      if (edge < first) add_level(edge, edge / 2 + first / 2, 1);
      add_level(first, first, std::clamp<Index>(kTieBins * (end - at) / size, 16, kMostBins));
      if (end < size) add_level(above, above, 1);
    } else {
      // Towards either end the values thin out, and so must the levels.
      const Index wanted = std::min(usual, 1 + std::min(at, size - at) / 16);
      while (end < size && end - at < wanted && !is_tie(end) && is_near(first, sample[end])) {
        end = run_end(end);
      }
      add_level(edge, sample[(at + end - 1) / 2], 1);
    }
    // A gap in the sample, and what lies beyond it, may still hold a few pairs.
    edge = sample[end - 1];
    const double next = end < size ? sample[end] : edge + widest * kCommonLevels / 4;
    for (Index step = 0; step < kCommonLevels && edge + 2 * widest < next; ++step) {
      edge = std::max(edge + widest, std::nextafter(edge, HUGE_VAL));
      add_level(edge, edge, 1);
    }
    edge = std::max(edge / 2 + next / 2, std::nextafter(edge, HUGE_VAL));
    at = end;
  }
  // Nothing is known of the order of the rest.
  add_level(edge, edge, kMostBins);
  while ((edges.size() & (edges.size() - 1)) != 0) edges.push_back(HUGE_VAL);
}

void LevelEdges::find(const double* dissimilarities, Index count, std::uint16_t* levels) const {
  // All searches go in step, so that none waits for its last read. NaN stays at 0.
  std::uint32_t found[kernels::kPairTile] = {};
  for (auto half = static_cast<std::uint32_t>(edges.size() / 2); half > 0; half /= 2) {
    for (Index at = 0; at < count; ++at) {
      found[at] +=
          half * static_cast<std::uint32_t>(edges[found[at] + half] <= dissimilarities[at]);
    }
  }
  for (Index at = 0; at < count; ++at) {
    levels[at] = static_cast<std::uint16_t>(std::min<Index>(found[at], size() - 1));
  }
}

}  // namespace lowdim
