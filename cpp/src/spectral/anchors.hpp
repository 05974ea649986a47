#pragma once

#include <optional>

#include "spectral/finder.hpp"
#include "spectral/spanning.hpp"

namespace lowdim::spectral {

/// The points whose places are solved for, with their neighbours. The rest are placed afterwards.
struct Anchors {
  RowIds ids;  ///< Rising.
  Points points;
  Adjacency graph;  ///< With distances, nearest first.
  Spanning spanning;
  Index near_copies = 0;  ///< How many were left out.
};

struct AnchorOptions {
  Index n_neighbors = 0;
  /// Leave out rows that lie far from all others, which would otherwise become spikes.
  bool drop_strays = true;
  /// Lists that span fewer dimensions get further rows; at 0 none does.
  Index dimension = 0;
  /// Only if the graph is otherwise split.
  bool span_only_if_split = false;
};

/// Leaves out near copies and strays among the distinct `points`, and finds the others' lists.
/// A `known` graph saves the search for all but its empty lists.
Anchors choose_anchors(const Points& points, std::optional<Adjacency> known,
                       const AnchorOptions& options, const Context& context);

/// The graph among the `kept` rows, numbered as they are listed. A list that loses a row is
/// emptied.
Adjacency among(const Adjacency& graph, const RowIds& kept);

}  // namespace lowdim::spectral
