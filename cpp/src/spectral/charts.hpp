#pragma once

#include "eigs/bottom.hpp"
#include "spectral/plan.hpp"

namespace lowdim::spectral {

/// What a method makes of a chart.
struct Layout {
  Matrix places;
  ChartReport report;
  std::optional<EigenSolver> solver{};
  Fidelity fidelity{};
};

inline Layout layout_of(Spectrum spectrum) {
  return {std::move(spectrum.vectors),
          {std::move(spectrum.values), spectrum.residual, spectrum.converged, spectrum.n_iter},
          spectrum.solver};
}

/// A connected part of the neighbour graph, which is mapped by itself.
struct Chart {
  std::optional<RowIds> rows;  ///< The input rows that are its anchors, unless centroids are.
  Points anchors;              ///< In the input's space.
  Vector masses;               ///< How many of the distinct rows each stands for.
  Geometry geometry;
  StableIndex index;  ///< Of the anchors in the geometry's space.
  Adjacency graph;    ///< With distances, nearest first. The method may use it up.
  Spanning spanning;
  Index n_axes = 0;       ///< That are solved for.
  Index n_neighbors = 0;  ///< The usual length of a list.
  Vector spacings;        ///< As `AtlasParts::spacings`.
  Layout layout;          ///< For the method to fill.

  /// The anchors in the geometry's space.
  const Rows& points() const { return index.points(); }

  Yardstick yardstick(const Context& context) const {
    FidelityOptions options = plan_fidelity(masses.size());
    options.n_neighbors = std::min(options.n_neighbors, n_neighbors);
    return {index, graph, options, context};
  }
};

/// The fidelity of all the solved charts, each by its rows.
Fidelity joint_fidelity(const std::vector<Chart>& charts);

/// Chooses centroids and neighbours, and cuts the graph into its parts, the heaviest first.
std::vector<Chart> find_charts(const Input& input, const Context& context);

}  // namespace lowdim::spectral
