#pragma once

#include "loss/pair_loss.hpp"

namespace lowdim {

/// The monotone regression of a map's distances on the order of the dissimilarities. Its values,
/// the *disparities*, are the targets of the stress. Ties are weak: equal dissimilarities may get
/// different disparities.
class Disparities : public DistanceSource {
 public:
  /// Fits the map, and returns the sum of the squared disparities.
  virtual double regress(const RowsF& map, const Context& context) = 0;

  /// Rows of a dissimilarity, rising, and its least and greatest disparity.
  virtual Matrix curve() const = 0;

  Block block_of(const Rows& others, IdRange ids) const final;
  /// As for `fill`, the ids must be those of a tile of a pair loss.
  Matrix between(const Block& a, const Block& b) const final;
};

/// The order of the known dissimilarities among all items. Many regressions may share one.
class PairOrder {
 public:
  PairOrder() = default;
  virtual ~PairOrder() = default;
  PairOrder(const PairOrder&) = delete;
  PairOrder& operator=(const PairOrder&) = delete;

  virtual Index n_pairs() const = 0;
  /// The dissimilarities, or ranges of them, that are told apart.
  virtual Index n_levels() const = 0;
  virtual std::unique_ptr<Disparities> disparities() const = 0;
};

/// Every pair's own rank. `items` must be 0, 1, 2 and so on.
std::unique_ptr<PairOrder> sorted_pairs(const DistanceSource& distances, const RowIds& items,
                                        const Context& context);

/// A few thousand levels, in two bytes a pair. A level that spans several dissimilarities has one
/// disparity, and a common tie has a level of its own.
std::unique_ptr<PairOrder> pair_levels(const DistanceSource& distances, const RowIds& items,
                                       const Context& context);

/// A dissimilarity without its last bits, so that rounding does not break a tie.
double without_rounding(double dissimilarity);

/// The stress against disparities that are scaled to a mean square of 1. At its best scale, a map's
/// relative loss is the square of Kruskal's stress-1, so the two have the same minima (de Leeuw and
/// Heiser 1977). As the disparities are optimal, the gradient is that for fixed targets.
class MonotoneStress final : public MapLoss {
 public:
  MonotoneStress(const PairOrder& order, const RowIds& items);

  Loss evaluate(const RowsF& map, MatrixF& gradient, const Context& context) override;

  struct Figures {
    double stress;  ///< Stress-1.
    Matrix curve;
  };
  Figures measure(const RowsF& map, const Context& context);

 private:
  const RowIds& items_;
  double n_pairs_;
  std::unique_ptr<Disparities> disparities_;
  std::unique_ptr<PairLoss> stress_;
};

}  // namespace lowdim
