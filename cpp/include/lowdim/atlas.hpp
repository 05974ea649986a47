#pragma once

#include <memory>

#include "lowdim/context.hpp"
#include "lowdim/rows.hpp"

namespace lowdim {

/// The map x -> (x - centre) axes. Without axes it leaves rows as they are.
struct Whitening {
  RowVector centre;
  Matrix axes;

  bool is_identity() const { return axes.size() == 0; }
};

/// A fitted map, apart from its points. The anchors are the points whose places were solved for.
/// Each connected part of the neighbour graph is a chart, and the anchors are sorted by chart.
struct AtlasParts {
  RowIds anchors;                     ///< Their positions among the points.
  Matrix places;                      ///< One row for each anchor.
  std::vector<Index> chart_sizes;     ///< The number of anchors in each chart.
  std::vector<Whitening> whitenings;  ///< The space in which each chart finds neighbours.
  Whitening routing;                  ///< The space in which the nearest anchor picks the chart.
  Index n_neighbors = 0;
  Index dimension = 0;  ///< Of the tangent planes.
  Index reach = 0;      ///< How many rows to look through when the nearest are collinear.
  /// Above 0, rows are placed by regularised weights, and not within a tangent plane.
  double reg = 0;
};

/// Carries rows to a fitted map and back, each as an affine combination of the anchors near it.
/// No row's result depends on the others. Any number of threads may use one atlas at once.
class Atlas {
 public:
  /// `points` must outlive the atlas. Indices over them are built on first use.
  Atlas(const Rows& points, AtlasParts parts);

  /// The places of `rows`, and in `charts` the chart of each.
  Matrix transform(const Rows& rows, const Context& context, RowIds* charts = nullptr) const;

  Matrix inverse_transform(const Rows& places, const Context& context) const;

  /// Each row's distance to its nearest anchor, over that anchor's mean distance to its neighbours.
  Vector novelty(const Rows& rows, const Context& context) const;

 private:
  class Charts;
  std::shared_ptr<const Charts> charts_;
};

}  // namespace lowdim
