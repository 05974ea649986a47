#pragma once

#include "knn_graph/stable_index.hpp"

namespace lowdim::lle {

/// Changes to the distance by which neighbours are chosen.
struct Adjustment {
  /// Divide it by the root of both rows' mean distances to their neighbours. The new neighbours are
  /// sought among four times as many of the nearest.
  bool homogenize = false;
  /// First add this share of the points' diameter, between rows whose classes are known to differ.
  /// The diameter is that of the least ball around their mean that holds them.
  double label_weight = 0;
};

/// Each point's `count` nearest under the adjusted distance, listed by their true distances.
/// `labels` are the points' classes, or -1; they are read only for a `label_weight` above 0.
/// A point within two steps of labelled ones takes their commonest class.
Adjacency adjusted_lists(const StableIndex& index, RowIds labels, Index count,
                         const Adjustment& adjustment, const Context& context);

}  // namespace lowdim::lle
