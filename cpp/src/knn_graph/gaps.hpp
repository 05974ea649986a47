#pragma once

#include "base/adjacency.hpp"
#include "lowdim/distance.hpp"

// What lies apart from the other rows: outliers, and small groups with a gap around them. The map
// and the clusters both read it here. Each graph has distances, nearest first.

namespace lowdim {

/// A row is remote from another if it is this many times as far as that row's own list reaches.
constexpr double kRemoteRatio = 4;
/// A gap is at least this many times as wide as the group within it.
constexpr double kGapRatio = 3;

/// A distance as a length, of which ratios can be taken. Under a bounded metric, rows with nothing
/// in common are infinitely far apart: the length of an angle is its tangent.
double as_length(double distance, Metric metric);
double as_distance(double length, Metric metric);

/// How many of a node's neighbours have anything in common with it. Under a bounded metric the
/// others are listed only because they come first in the data.
Index count_related(const Eigen::Ref<const Vector>& distances, Metric metric);

/// The fewest rows that are a group, and not outliers, unless the user says otherwise.
Index usual_least_size(Index n_rows);

struct Gaps {
  /// Of each node, the first node of its island, or -1. An island is a group with a gap around it
  /// that its own lists reach across.
  RowIds islands;
  std::vector<char> is_outlier;
  /// The outliers, and the nodes of islands that are as far out as outliers.
  RowIds remote;
  /// How far each node's list reaches on its own side of any gap, as a length.
  Vector radii;
};

/// `masses` are the nodes' numbers of rows, and `least` is that of the smallest group. A node of
/// mass 0 is an outlier.
Gaps find_gaps(const Adjacency& lists, const Vector& masses, Metric metric, Index least,
               const Context& context);

}  // namespace lowdim
