#pragma once

#include "clustering/weights.hpp"

namespace lowdim::clustering {

/// Where two groups touch.
struct Border {
  RowId a = 0;
  RowId b = 0;
  double weight = 0;
  /// The share of a group's weight that leaves it, on average over the two.
  double openness = 0;
  /// How a random walk within the two groups forgets its side: -log of the correlation of its
  /// position grows as this power of the number of steps, from 2 to 4. Across a cut through one
  /// cloud it is about 1, since a walk that has just crossed is likely to cross back. Across a
  /// bottleneck it nears 2.
  double leak_exponent = 0;
  /// The highest density that both ends of an edge across it have.
  double saddle = 0;
};

/// Unless `fences` is empty, only of groups whose nodes have the same number in it.
std::vector<Border> measure_borders(const Labels& groups, const RowIds& fences,
                                    const Adjacency& graph, const Vector& density,
                                    const Context& context);

}  // namespace lowdim::clustering
