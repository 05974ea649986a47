#pragma once

#include <string>

#include "distance/source.hpp"
#include "loss/map_loss.hpp"

namespace lowdim {

/// All pairs of some items. Point i of the map is `items[i]`.
struct ItemPairs {
  const DistanceSource* distances = nullptr;
  const RowIds* items = nullptr;
  /// The targets are the distances times this.
  double factor = 1;
  /// A pair weighs the product of its items' weights. Null or empty, they are all 1.
  const VectorF* weights = nullptr;
};

struct PairLossOptions {
  double typical_target = 1;
  /// The map's distances are multiplied by this.
  float gain = 1;
  /// Megabytes of targets to keep. The rest are computed again in each evaluation.
  double cache_size = 0;
};

/// A sum over pairs of how far the map's distances are from their targets.
class PairLoss : public MapLoss {
 public:
  /// What they point to must stay as it is until the next call.
  virtual void set_pairs(const ItemPairs& pairs) = 0;
};

/// The loss of one of the names that `pair_loss_names` lists.
std::unique_ptr<PairLoss> make_pair_loss(const std::string& name, const PairLossOptions& options);

std::vector<std::string> pair_loss_names();

}  // namespace lowdim
