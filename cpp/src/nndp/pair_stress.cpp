#include "nndp/pair_stress.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/product.hpp"

namespace lowdim::nndp {
namespace {

using kernels::kNoTarget;
using kernels::kPairPadding;
using kernels::kPairTile;

/// The most partial gradients, and so the most threads.
constexpr Index kStressLanes = 64;

const MatrixF& points_of(const Examples& examples) {
  return examples.points.size() > 0 ? examples.points : examples.inputs;
}

}  // namespace

void PairStress::set_examples(const Examples& examples) {
  examples_ = &examples;
  const Index count = examples.size();
  padded_ = (count + kPairPadding - 1) / kPairPadding * kPairPadding;
  if (!examples.table) squares_ = points_of(examples).rowwise().squaredNorm();
  weights_.setOnes(examples.weights.size() > 0 || sammon_floor_ > 0 ? padded_ : 0);
  weights_.head(examples.weights.size()) = examples.weights;

  strips_.resize((count + kPairTile - 1) / kPairTile);
  lanes_.resize(std::min<std::size_t>(strips_.size(), kStressLanes));
  double room = cache_values_;
  for (Index top = 0; top < count; top += kPairTile) {
    Strip& strip = strips_[top / kPairTile];
    const Index values = std::min(kPairTile, count - top) * (padded_ - top);
    strip.is_cached = static_cast<double>(values) <= room;
    strip.is_filled = false;
    strip.targets.resize(strip.is_cached ? values : 0);
    room -= static_cast<double>(strip.targets.size());
  }
}

void PairStress::fill_tile(Index top, Index left, float* tile) const {
  const Examples& examples = *examples_;
  const Index rows = std::min(kPairTile, examples.size() - top);
  const Index cols = std::min(kPairTile, examples.size() - left);
  Eigen::Map<MatrixF> targets(tile, rows, std::min(kPairTile, padded_ - left));
  targets.rightCols(targets.cols() - cols).setConstant(kNoTarget);
  if (examples.table) {
    for (Index i = 0; i < rows; ++i) {
      const Index first = top == left ? i + 1 : 0;
      targets.row(i).head(first).setConstant(kNoTarget);
      for (Index j = first; j < cols; ++j) {
        const double value = (*examples.table)(examples.items[top + i], examples.items[left + j]);
        targets(i, j) = value >= 0 ? static_cast<float>(value * examples.table_factor) : kNoTarget;
      }
    }
    return;
  }
  const MatrixF& points = points_of(examples);
  // On the diagonal, in bands that stop at it.
  const Index band = top == left ? 32 : cols;
  for (Index first = 0; first < cols; first += band) {
    const Index width = std::min(band, cols - first);
    const Index height = top == left ? first + width : rows;
    multiply(points.middleRows(top, height), points.middleRows(left + first, width).transpose(),
             targets.block(0, first, height, width));
  }
  const auto normed = [&](Index first, Index count) {
    const float* remainders =
        examples.remainders.size() > 0 ? &examples.remainders[first] : nullptr;
    return kernels::NormedRows<float>{count, points.row(first).data(), &squares_[first],
                                      remainders};
  };
  kernels::active<kernels::Pairs>().float_distances(
      {normed(top, rows), normed(left, cols), points.cols(), tile, targets.cols(), top == left});
}

void PairStress::sum_strip(Index top, Lane& lane, const Context& context) {
  Strip& strip = strips_[top / kPairTile];
  const Index rows = std::min(kPairTile, examples_->size() - top);
  if (!strip.is_cached) lane.tile.resize(kPairTile * kPairTile);
  const auto points = [&](Index first, Index count) {
    return kernels::MapPoints{count, coordinates_.data() + first, lane.gradient.data() + first,
                              weights_.size() > 0 ? weights_.data() + first : nullptr};
  };
  for (Index left = top; left < padded_; left += kPairTile) {
    context.poll();
    float* tile = strip.is_cached ? strip.targets.data() + rows * (left - top) : lane.tile.data();
    if (!strip.is_filled) fill_tile(top, left, tile);
    const kernels::StressSums sums = kernels::active<kernels::Pairs>().stress(
        {points(top, rows), points(left, std::min(kPairTile, padded_ - left)), coordinates_.rows(),
         padded_, tile, left == top, sammon_floor_});
    lane.sums.stress += sums.stress;
    lane.sums.squares += sums.squares;
  }
  strip.is_filled = strip.is_cached;
}

kernels::StressSums PairStress::evaluate(const RowsF& map, float gain, MatrixF& gradient,
                                         const Context& context) {
  coordinates_.setZero(map.cols(), padded_);
  coordinates_.leftCols(map.rows()) = gain * map.transpose();
  const auto n_lanes = static_cast<Index>(lanes_.size());
  context.parallel_for(n_lanes, 1, [&](Index at, Index) {
    Lane& lane = lanes_[at];
    lane.gradient.setZero(map.cols(), padded_);
    lane.sums = {};
    for (Index top = at * kPairTile; top < map.rows(); top += n_lanes * kPairTile) {
      sum_strip(top, lane, context);
    }
  });
  Lane& total = lanes_[0];
  for (Index at = 1; at < n_lanes; ++at) {
    const Index touched = padded_ - at * kPairTile;
    total.gradient.rightCols(touched) += lanes_[at].gradient.rightCols(touched);
    total.sums.stress += lanes_[at].sums.stress;
    total.sums.squares += lanes_[at].sums.squares;
  }
  gradient = 2 * gain * total.gradient.leftCols(map.rows()).transpose();
  return total.sums;
}

}  // namespace lowdim::nndp
