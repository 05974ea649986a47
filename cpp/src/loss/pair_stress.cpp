#include "loss/pair_stress.hpp"

#include <algorithm>

#include "kernels/dispatch.hpp"
#include "kernels/pairs.hpp"

namespace lowdim {
namespace {

using kernels::kNoTarget;
using kernels::kPairPadding;
using kernels::kPairTile;

/// The most partial gradients, and so the most threads.
constexpr Index kStressLanes = 64;

/// The sum over all pairs of w (d - t)^2, with map distance d and target t, and its gradient: one
/// pass over tiles of the upper triangle, in memory linear beyond the cache.
class PairStress final : public PairLoss {
 public:
  /// If `sammon_floor` is positive, w includes 1 / max(t, sammon_floor).
  PairStress(const PairLossOptions& options, float sammon_floor)
      : sammon_floor_(sammon_floor),
        gain_(options.gain),
        cache_values_(options.cache_size * 1e6 / sizeof(float)) {}

  void set_pairs(const ItemPairs& pairs) override;
  Loss evaluate(const RowsF& map, MatrixF& gradient, const Context& context) override;

 private:
  /// Some strips of tiles, which one thread takes in order.
  struct Lane {
    MatrixF gradient;
    VectorF tile;
    kernels::StressSums sums{};
  };

  /// The targets of a strip: its diagonal tile and then those to the right.
  struct Strip {
    VectorF targets;
    bool is_cached = false;
    bool is_filled = false;
  };

  void fill_tile(Index top, Index left, float* tile) const;
  void sum_strip(Index top, Lane& lane, const Context& context);

  float sammon_floor_;
  float gain_;
  double cache_values_;
  ItemPairs pairs_;
  Index count_ = 0;
  Index padded_ = 0;
  VectorF weights_;
  MatrixF coordinates_;  ///< One row a component.
  std::vector<Strip> strips_;
  std::vector<Lane> lanes_;
};

void PairStress::set_pairs(const ItemPairs& pairs) {
  pairs_ = pairs;
  const Index count = count_ = static_cast<Index>(pairs.items->size());
  padded_ = (count + kPairPadding - 1) / kPairPadding * kPairPadding;
  const bool weighted = pairs.weights && pairs.weights->size() > 0;
  weights_.setOnes(weighted || sammon_floor_ > 0 ? padded_ : 0);
  if (weighted) weights_.head(count) = *pairs.weights;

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
  const Index rows = std::min(kPairTile, count_ - top);
  const Index cols = std::min(kPairTile, count_ - left);
  Eigen::Map<MatrixF> targets(tile, rows, std::min(kPairTile, padded_ - left));
  targets.rightCols(targets.cols() - cols).setConstant(kNoTarget);
  pairs_.distances->fill({part_of(*pairs_.items, top, top + rows),
                          part_of(*pairs_.items, left, left + cols), top == left, pairs_.factor,
                          tile, targets.cols()});
}

void PairStress::sum_strip(Index top, Lane& lane, const Context& context) {
  Strip& strip = strips_[top / kPairTile];
  const Index rows = std::min(kPairTile, count_ - top);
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

Loss PairStress::evaluate(const RowsF& map, MatrixF& gradient, const Context& context) {
  coordinates_.setZero(map.cols(), padded_);
  coordinates_.leftCols(map.rows()) = gain_ * map.transpose();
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
  gradient = 2 * gain_ * total.gradient.leftCols(map.rows()).transpose();
  return {total.sums.stress, total.sums.squares};
}

}  // namespace

std::unique_ptr<PairLoss> stress_loss(const PairLossOptions& options) {
  return std::make_unique<PairStress>(options, 0);
}

/// Sammon (1969).
std::unique_ptr<PairLoss> sammon_loss(const PairLossOptions& options) {
  return std::make_unique<PairStress>(options,
                                      static_cast<float>(kSammonFloor * options.typical_target));
}

}  // namespace lowdim
