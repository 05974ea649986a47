#pragma once

#include "lowdim/spectral.hpp"

namespace lowdim {

struct ProjectionOptions : GraphOptions {
  /// Edges weigh exp(-(length / bandwidth)^2). At 0 it is chosen from the lengths.
  double bandwidth = 0;
  /// If set, each axis is a sum of at most so many columns, and the axes are only nearly
  /// uncorrelated.
  std::optional<Index> max_features;
};

/// The map x -> (x - centre) axes.
struct LinearMap {
  RowVector centre;
  Matrix axes;  ///< One row for each column of the input.

  Matrix transform(const Rows& rows, const Context& context) const;
};

struct Projection {
  LinearMap map;
  Matrix places;       ///< Each axis has mean 0 and variance 1 under the rows' degrees.
  Vector eigenvalues;  ///< Of X^T L X a = lambda X^T D X a, rising.
  double bandwidth = 0;
  Index n_neighbors = 0;
  double neighbor_recall = 0;  ///< As in `Embedding`.
  std::vector<std::string> warnings;
  PlanSummary plan;
};

/// The linear map that keeps neighbours closest (He and Niyogi, 2003). `whiten` must be `never`.
Projection locality_preserving_projection(const Rows& rows, const ProjectionOptions& options,
                                          const Context& context);

}  // namespace lowdim
