#include "neighbors/partition.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/random.hpp"

namespace lowdim {
namespace {

using Cell = Partition::Cell;

/// Chooses the cell's axis and split from a sample, moves the lower points to the front, and
/// returns where the upper ones begin. Equal coordinates are split by index, so copies divide too.
RowId split_cell(const Matrix& points, Cell& cell, RowId* order, RowId* spare) {
  constexpr Index kMostSamples = 63;
  const Index size = cell.end - cell.begin;
  const Index n_samples = std::min(size, size > 1000 ? kMostSamples : 15);
  const Index stride = size / n_samples;
  std::array<std::pair<double, RowId>, kMostSamples> sample;
  Random random(size);
  for (Index s = 0; s < n_samples; ++s) {
    sample[s].second = order[cell.begin + s * size / n_samples + random.below(stride)];
  }
  double widest = -1;
  for (Index axis = 0; axis < points.cols(); ++axis) {
    double low = points(sample[0].second, axis);
    double high = low;
    for (Index s = 1; s < n_samples; ++s) {
      low = std::min(low, points(sample[s].second, axis));
      high = std::max(high, points(sample[s].second, axis));
    }
    if (high - low > widest) {
      widest = high - low;
      cell.axis = static_cast<RowId>(axis);
    }
  }
  for (Index s = 0; s < n_samples; ++s) sample[s].first = points(sample[s].second, cell.axis);
  std::nth_element(sample.begin(), sample.begin() + n_samples / 2, sample.begin() + n_samples);
  const auto [split, split_id] = sample[n_samples / 2];
  cell.split = split;

  // Without branches: which side a point takes cannot be predicted.
  const double* values = points.data() + cell.axis;
  const Index cols = points.cols();
  RowId n_lower = cell.begin;
  RowId n_upper = cell.begin;
  for (RowId at = cell.begin; at < cell.end; ++at) {
    const RowId id = order[at];
    const double value = values[id * cols];
    const int lower = int{value < split} | (int{value <= split} & int{id < split_id});
    order[n_lower] = spare[n_upper] = id;
    n_lower += lower;
    n_upper += 1 - lower;
  }
  std::copy(spare + cell.begin, spare + n_upper, order + n_lower);
  return n_lower;
}

}  // namespace

std::vector<Cell> Partition::leaves() const {
  std::vector<Cell> found;
  std::copy_if(cells.begin(), cells.end(), std::back_inserter(found),
               [](const Cell& cell) { return cell.lower == 0; });
  std::sort(found.begin(), found.end(),
            [](const Cell& a, const Cell& b) { return a.begin < b.begin; });
  return found;
}

Partition partition(const Matrix& points, Index leaf_size, const Context& context) {
  const auto size = static_cast<RowId>(points.rows());
  Partition tree{RowIds(size), {{0, size}}};
  std::iota(tree.order.begin(), tree.order.end(), 0);
  RowIds spare(size);
  RowIds middles;
  for (Index first = 0; first < static_cast<Index>(tree.cells.size());) {
    const Index count = static_cast<Index>(tree.cells.size()) - first;
    middles.assign(count, 0);
    context.parallel_for(count, 1 + count * 8192 / (size + 1), [&](Index begin, Index end) {
      for (Index c = begin; c < end; ++c) {
        Cell& cell = tree.cells[first + c];
        if (cell.end - cell.begin <= leaf_size) continue;
        middles[c] = split_cell(points, cell, tree.order.data(), spare.data());
      }
    });
    for (Index c = 0; c < count; ++c) {
      if (middles[c] == 0) continue;
      const Cell cell = tree.cells[first + c];
      tree.cells[first + c].lower = static_cast<RowId>(tree.cells.size());
      tree.cells.push_back({cell.begin, middles[c]});
      tree.cells.push_back({middles[c], cell.end});
    }
    first += count;
  }
  return tree;
}

}  // namespace lowdim
