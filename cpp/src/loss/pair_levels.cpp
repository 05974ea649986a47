// Monotone regression on levels of dissimilarity: a pass over the pairs sums the distances of each
// level, and only those sums are pooled. No list of pairs is sorted, and tiles are read in order.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/pairs.hpp"
#include "loss/isotonic.hpp"
#include "loss/level_edges.hpp"
#include "loss/monotone_stress.hpp"

namespace lowdim {
namespace {

constexpr Index kLevelTile = kernels::kPairTile;
/// Pairs that the edges are taken from.
constexpr Index kLevelSample = Index{1} << 17;

/// The known dissimilarities of one tile of each few items. Every item takes part, so that the
/// pairs of a far one are seen.
std::vector<double> sample_pairs(const DistanceSource& distances, const RowIds& items,
                                 const Context& context) {
  const auto count = static_cast<Index>(items.size());
  constexpr Index height = 16;
  const Index n_strips = (count + height - 1) / height;
  std::vector<double> sample;
  // A table may have so many unknown pairs that it takes wider tiles.
  for (Index width = std::max<Index>(4, kLevelSample / count);; width *= 4) {
    std::vector<std::vector<double>> parts(n_strips);
    context.parallel_for(count, height, [&](Index top, Index end) {
      const RowIds others = Random(0, top).sample(count, width);
      const Matrix tile =
          distances.between(distances.block(part_of(items, top, end)), distances.block(others));
      for (Index i = 0; i < tile.rows(); ++i) {
        for (Index j = 0; j < tile.cols(); ++j) {
          const bool counts = width >= count ? others[j] > top + i : others[j] != top + i;
          if (counts && tile(i, j) >= 0)
            parts[top / height].push_back(without_rounding(tile(i, j)));
        }
      }
    });
    sample.clear();
    for (const auto& part : parts) sample.insert(sample.end(), part.begin(), part.end());
    if (width >= count || static_cast<Index>(sample.size()) >= kLevelSample / 4) return sample;
  }
}

class PairLevels final : public PairOrder {
 public:
  PairLevels(const DistanceSource& distances, const RowIds& items, const Context& context);

  Index n_pairs() const override { return std::accumulate(counts.begin(), counts.end(), Index{0}); }
  Index n_levels() const override { return edges.n_sampled; }
  std::unique_ptr<Disparities> disparities() const override;

  /// The tiles on and above the diagonal are numbered row by row.
  Index tile_number(Index top, Index left) const {
    const Index strip = top / kLevelTile;
    return strip * n_strips - strip * (strip + 1) / 2 + left / kLevelTile;
  }

  Index n_items;
  Index n_strips;
  LevelEdges edges;
  std::vector<std::pair<Index, Index>> corners;
  std::vector<std::vector<std::uint16_t>> tiles;
  std::vector<Index> counts;  ///< The known pairs of each tile.
};

PairLevels::PairLevels(const DistanceSource& distances, const RowIds& items, const Context& context)
    : n_items(static_cast<Index>(items.size())),
      n_strips((n_items + kLevelTile - 1) / kLevelTile),
      edges(sample_pairs(distances, items, context)) {
  for (Index top = 0; top < n_items; top += kLevelTile) {
    for (Index left = top; left < n_items; left += kLevelTile) corners.emplace_back(top, left);
  }
  tiles.resize(corners.size());
  counts.resize(corners.size());
  const auto block = [&](Index first) {
    return distances.block(part_of(items, first, std::min(first + kLevelTile, n_items)));
  };
  const auto rank_tile = [&](Index at, Index) {
    const auto [top, left] = corners[at];
    const Matrix tile = distances.between(block(top), block(left)).unaryExpr([](double value) {
      return without_rounding(value);
    });
    tiles[at].resize(tile.rows() * kLevelTile);
    for (Index i = 0; i < tile.rows(); ++i) {
      const Index first = top == left ? i + 1 : 0;
      edges.find(tile.row(i).data() + first, tile.cols() - first,
                 tiles[at].data() + i * kLevelTile + first);
    }
    counts[at] = std::count_if(tiles[at].begin(), tiles[at].end(),
                               [](std::uint16_t level) { return level > 0; });
  };
  context.parallel_for(static_cast<Index>(tiles.size()), 1, rank_tile, "ranking pairs");
}

class LevelDisparities final : public Disparities {
 public:
  explicit LevelDisparities(const PairLevels& order)
      : order_(order), ranges_(order.edges.size(), {kernels::kNoTarget, kernels::kNoTarget}) {}

  double regress(const RowsF& map, const Context& context) override {
    // In a unit of their own, the distances have a mean square of 1, so none exceeds 2,048.
    const MatrixF centred = map.rowwise() - map.colwise().mean();
    unit_ = std::sqrt(2 * centred.squaredNorm() / static_cast<float>(map.rows())) + 1e-30f;
    coordinates_.setZero(map.cols(), map.rows() + kernels::kPairPadding);
    coordinates_.leftCols(map.rows()) = centred.transpose() / unit_;
    const double squares = pool(count_pairs(context));
    set_ranges();
    return squares * unit_ * unit_;
  }

  Matrix curve() const override {
    Matrix knots(used_.size(), 3);
    for (Index at = 0; at < knots.rows(); ++at) {
      knots.row(at) << order_.edges.values[used_[at].level], unit_ * fitted_[used_[at].first],
          unit_ * fitted_[used_[at].last];
    }
    return knots;
  }

  void fill(const Targets& targets) const override {
    kernels::active<kernels::Levels>().targets(
        tile(order_.tile_number(targets.rows[0], targets.cols[0])), ranges_.data(),
        static_cast<float>(targets.factor * unit_), targets.values, targets.row_step);
  }

 private:
  /// A level that has pairs, and the places in `fitted_` of its first and last bins that do.
  struct UsedLevel {
    Index level;
    Index first;
    Index last;
  };

  kernels::LevelTile tile(Index number) const {
    const auto [top, left] = order_.corners[number];
    return {coordinates_.data(),
            coordinates_.rows(),
            coordinates_.cols(),
            top,
            std::min(kLevelTile, order_.n_items - top),
            left,
            std::min(kLevelTile, order_.n_items - left),
            order_.tiles[number].data()};
  }

  const std::vector<kernels::BinSums>& count_pairs(const Context& context) {
    const auto n_tiles = static_cast<Index>(order_.tiles.size());
    // The sums are exact, so they may be split by thread.
    const Index n_lanes = std::min<Index>(1 + n_tiles / 4, context.n_threads());
    lanes_.resize(n_lanes);
    context.parallel_for(n_lanes, 1, [&](Index lane, Index) {
      lanes_[lane].assign(order_.edges.n_bins(), {});
      for (Index at = lane; at < n_tiles; at += n_lanes) {
        context.poll();
        kernels::active<kernels::Levels>().count(tile(at), order_.edges.bins.data(),
                                                 lanes_[lane].data());
      }
    });
    for (Index lane = 1; lane < n_lanes; ++lane) {
      for (std::size_t bin = 0; bin < lanes_[0].size(); ++bin) {
        lanes_[0][bin].sum += lanes_[lane][bin].sum;
        lanes_[0][bin].count += lanes_[lane][bin].count;
      }
    }
    return lanes_[0];
  }

  double pool(const std::vector<kernels::BinSums>& sums) {
    isotonic_.clear();
    used_.clear();
    Index n_added = 0;
    for (Index level = 1; level < order_.edges.size(); ++level) {
      const kernels::LevelBins bins = order_.edges.bins[level];
      const Index first = n_added;
      for (std::uint32_t bin = bins.first; bin < bins.first + bins.count; ++bin) {
        if (sums[bin].count == 0) continue;
        isotonic_.add(static_cast<double>(sums[bin].sum) / kernels::kBinScale,
                      static_cast<double>(sums[bin].count));
        ++n_added;
      }
      if (n_added > first) used_.push_back({level, first, n_added - 1});
    }
    return isotonic_.fit(fitted_);
  }

  /// The range of a tie reaches to those of its neighbours.
  void set_ranges() {
    const auto is_tie = [&](const UsedLevel& used) {
      return order_.edges.bins[used.level].count > 1;
    };
    float low = 0;
    for (std::size_t at = 0; at < used_.size(); ++at) {
      const float own = fitted_[used_[at].last];
      float high = own;
      if (!is_tie(used_[at])) {
        low = own;
      } else if (at + 1 == used_.size()) {
        high = HUGE_VALF;
      } else {
        const float next = fitted_[used_[at + 1].first];
        high = is_tie(used_[at + 1]) ? (own + next) / 2 : next;
      }
      ranges_[used_[at].level] = {low, high};
      low = high;
    }
  }

  const PairLevels& order_;
  float unit_ = 1;
  MatrixF coordinates_;  ///< One row a component.
  std::vector<std::vector<kernels::BinSums>> lanes_;
  Isotonic isotonic_;
  std::vector<float> fitted_;
  std::vector<UsedLevel> used_;
  std::vector<kernels::TargetRange> ranges_;
};

std::unique_ptr<Disparities> PairLevels::disparities() const {
  return std::make_unique<LevelDisparities>(*this);
}

}  // namespace

std::unique_ptr<PairOrder> pair_levels(const DistanceSource& distances, const RowIds& items,
                                       const Context& context) {
  return std::make_unique<PairLevels>(distances, items, context);
}

}  // namespace lowdim
