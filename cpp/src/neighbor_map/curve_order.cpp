#include "neighbor_map/curve_order.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "base/aligned_array.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/map_step.hpp"

namespace lowdim::neighbor_map {
namespace {

constexpr int kDigitBits = 10;
constexpr Index kCurveChunk = 16384;

struct KeyedPoint {
  std::uint32_t key;
  RowId id;
};

/// One stable pass of a radix sort.
void sort_by_digit(const KeyedPoint* from, KeyedPoint* to, Index count, int shift,
                   const Context& context) {
  using Counts = std::array<RowId, 1 << kDigitBits>;
  const auto digit = [shift](KeyedPoint point) { return (point.key >> shift) % (1 << kDigitBits); };
  const Index chunk = std::max(kCurveChunk, count / 64);
  std::vector<Counts> starts((count + chunk - 1) / chunk);
  context.parallel_for(count, chunk, [&](Index begin, Index end) {
    Counts& counts = starts[begin / chunk];
    for (Index at = begin; at < end; ++at) ++counts[digit(from[at])];
  });
  RowId total = 0;
  for (std::size_t value = 0; value < Counts().size(); ++value) {
    for (Counts& counts : starts) total += std::exchange(counts[value], total);
  }
  context.parallel_for(count, chunk, [&](Index begin, Index end) {
    Counts next = starts[begin / chunk];
    for (Index at = begin; at < end; ++at) to[next[digit(from[at])]++] = from[at];
  });
}

}  // namespace

RowIds curve_order(const RowsF& map, const Context& context) {
  const Index count = map.rows();
  const Index n_axes = std::min<Index>(map.cols(), 3);
  const Index n_chunks = (count + kCurveChunk - 1) / kCurveChunk;
  Eigen::Array3Xf lows = Eigen::Array3Xf::Zero(3, n_chunks);
  Eigen::Array3Xf highs = lows;
  context.parallel_for(count, kCurveChunk, [&](Index begin, Index end) {
    for (Index c = 0; c < n_axes; ++c) {
      lows(c, begin / kCurveChunk) = map.col(c).segment(begin, end - begin).minCoeff();
      highs(c, begin / kCurveChunk) = map.col(c).segment(begin, end - begin).maxCoeff();
    }
  });
  const Eigen::Array3f low = lows.rowwise().minCoeff();
  const float extent = (highs.rowwise().maxCoeff() - low).maxCoeff() + 1e-20f;

  AlignedArray<KeyedPoint> points = aligned_array<KeyedPoint>(count);
  AlignedArray<KeyedPoint> spare = aligned_array<KeyedPoint>(count);
  const auto curve_keys = kernels::active<kernels::MapSteps>().curve_keys[n_axes - 1];
  context.parallel_for(count, kCurveChunk, [&](Index begin, Index end) {
    std::vector<std::uint32_t> keys(end - begin);
    curve_keys(
        {map.row(begin).data(), map.outerStride(), end - begin, low.data(), extent, keys.data()});
    for (Index at = begin; at < end; ++at) points[at] = {keys[at - begin], static_cast<RowId>(at)};
  });
  for (int shift = 0; shift < kernels::kCurveBits; shift += kDigitBits) {
    sort_by_digit(points.get(), spare.get(), count, shift, context);
    points.swap(spare);
  }
  RowIds order(count);
  context.parallel_for(count, kCurveChunk, [&](Index begin, Index end) {
    for (Index at = begin; at < end; ++at) order[at] = points[at].id;
  });
  return order;
}

}  // namespace lowdim::neighbor_map
