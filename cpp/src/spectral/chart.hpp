#pragma once

#include <optional>

#include "graph/components.hpp"
#include "spectral/anchors.hpp"
#include "spectral/charting.hpp"
#include "spectral/survey.hpp"

namespace lowdim::spectral {

/// A solved part of the data.
struct Chart {
  RowIds rows;     ///< The input rows that are its anchors; none if centroids are.
  Points anchors;  ///< In the input's space.
  Whitening whitening;
  Layout layout;
  Spanning spanning;
  double dimension = 0;
  double mass = 0;  ///< How many of the surveyed rows it stands for.
};

/// Cuts distinct rows into charts, and solves each.
class ChartMaker {
 public:
  /// `surveyed` counts the rows of all charts. If the input has `too_many`, centroids stand in.
  ChartMaker(const Rows& input, Index surveyed, bool too_many, const GraphOptions& options,
             const Recipe& recipe, const Context& context);

  /// Adds the charts of the listed rows. `known` is their Euclidean graph, or the user's.
  void make(const RowIds& rows, const Survey& view, std::optional<Adjacency> known);

  std::vector<Chart> charts;

 private:
  Labels choose_clusters(const Points& working, const Survey& view) const;
  void solve(Chart chart, Anchors anchors, const Vector& masses, const Survey& view);

  Points input_;
  Index surveyed_;
  bool too_many_;
  const GraphOptions& options_;
  const Recipe& recipe_;
  const Context& context_;
};

}  // namespace lowdim::spectral
