#pragma once

#include "loss/map_loss.hpp"
#include "neighbor_map/affinities.hpp"
#include "neighbor_map/repulsion.hpp"

namespace lowdim::neighbor_map {

/// The loss of t-SNE: the sum of p log(p Z / q), with q = 1 / (1 + |d|^2) and Z the sum of all q.
class Divergence final : public MapLoss {
 public:
  /// The affinities must outlive the loss. `opening` is that of `Repulsion`.
  Divergence(const Affinities& affinities, Index n_axes, double opening);

  /// The factor on the attraction, which is the term -p log q.
  void exaggerate(double factor) { exaggeration_ = factor; }

  Loss evaluate(const RowsF& map, MatrixF& gradient, const Context& context) override;

  /// The same gradient, without the logarithms that the value costs.
  void slope(const RowsF& map, MatrixF& gradient, const Context& context);

 private:
  double add_forces(const RowsF& map, MatrixF& gradient, bool with_value, const Context& context);

  const Affinities& affinities_;
  Repulsion repulsion_;
  double exaggeration_ = 1;
};

}  // namespace lowdim::neighbor_map
