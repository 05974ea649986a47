#pragma once

#include <variant>

#include "neighbor_map/joint_affinities.hpp"
#include "neighbor_map/repulsion.hpp"
#include "neighbor_map/sampled_repulsion.hpp"

namespace lowdim::neighbor_map {

/// The loss of t-SNE: the sum of p log(p Z / q), with q = 1 / (1 + |d|^2) and Z the sum of all q.
/// Its gradient is 4 / n times the attraction less the repulsion.
class Divergence {
 public:
  /// The affinities must outlive the loss. `opening` is that of `Repulsion`.
  Divergence(const JointAffinities& affinities, Index n_axes, double opening, Random random);

  /// Writes n times the sum of p q d for the rows [begin, end), which start a slice.
  void attract(const MatrixF& map, Index begin, Index end, float* forces) const;

  /// The repulsion is the returned factor times `forces`.
  double repel(const MatrixF& map, MatrixF& forces, const Context& context);

  double value(const MatrixF& map, const Context& context);

 private:
  const JointAffinities& affinities_;
  std::variant<Repulsion, SampledRepulsion> repulsion_;
};

}  // namespace lowdim::neighbor_map
