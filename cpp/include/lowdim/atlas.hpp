#pragma once

#include <memory>

#include "lowdim/context.hpp"
#include "lowdim/distance.hpp"
#include "lowdim/whitening.hpp"

namespace lowdim {

class StableIndex;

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
  /// In any other than "euclidean", a row is placed at a weighted mean of the anchors near it.
  /// With "precomputed", rows are distances to the points, whose own values are not read.
  Metric metric = {};
  /// For those metrics, each anchor's mean distance to its neighbours.
  Vector spacings{};
};

/// Carries rows to a fitted map and back, each as an affine combination of the anchors near it.
/// No row's result depends on the others. Any number of threads may use one atlas at once.
class Atlas {
 public:
  /// `points` must outlive the atlas. Indices over them are built on first use, unless the
  /// library's own fit hands over its `indices`.
  Atlas(const Rows& points, AtlasParts parts, const std::vector<StableIndex>* indices = nullptr);

  /// The places of `rows`, and in `charts` the chart of each.
  Matrix transform(const Rows& rows, const Context& context, RowIds* charts = nullptr) const;

  Matrix inverse_transform(const Rows& places, const Context& context) const;

  /// Each row's distance to its nearest anchor, over that anchor's mean distance to its neighbours.
  Vector novelty(const Rows& rows, const Context& context) const;

  /// Minus the error of taking `rows` to the map and back, over their spread about their mean.
  /// Of more than 8 million values, evenly spaced rows are judged.
  double score(const Rows& rows, const Context& context) const;

 private:
  class Charts;
  std::shared_ptr<const Charts> charts_;
};

}  // namespace lowdim
