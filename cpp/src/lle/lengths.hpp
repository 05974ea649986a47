#pragma once

#include "base/adjacency.hpp"

// LLE asks only for unit variance, which leaves a curved or noisy sheet free to bunch up and fold.

namespace lowdim::lle {

struct LengthOptions {
  Index n_landmarks = 0;
  Index n_steps = 0;
};

/// Fewer landmarks leave dents in a curved sheet, and more steps change no score.
inline LengthOptions usual_lengths(Index dimension) { return {60 + 10 * dimension, 30}; }

struct Restored {
  Matrix places;
  /// The root of the sum below, over the number of rows: about the relative error of a distance.
  double stress = 0;
};

/// A map whose distances follow the shortest paths through a connected `graph`, in any unit.
///
/// It lowers the sum of (distance / path - 1)^2 over each row's edges and its paths to some
/// landmarks, from the classical scaling of those paths. The time is linear in the rows.
Restored with_lengths_restored(const Adjacency& graph, Index dimension,
                               const LengthOptions& options, const Context& context);

}  // namespace lowdim::lle
