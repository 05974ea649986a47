#pragma once

#include <functional>

#include "base/adjacency.hpp"
#include "eigs/bottom.hpp"
#include "lowdim/spectral.hpp"

// What all graph methods share. Copies are merged, the space is normalised, landmarks and
// neighbours are chosen, and each connected part of the graph goes to the method by itself.
// The results are laid apart, and the rows that took no part in a solve are placed among the rest.

namespace lowdim::spectral {

/// One connected part, as a method gets it.
struct Sheet {
  Rows points;
  Adjacency graph;  ///< With distances, nearest first.
  Index n_components = 0;
  bool is_thin = false;
};

struct Layout {
  Matrix places;
  ChartReport report;
  bool is_folded = false;
};

inline Layout layout_of(Spectrum spectrum) {
  return {std::move(spectrum.vectors),
          {std::move(spectrum.values), spectrum.residual, spectrum.converged, spectrum.n_iter}};
}

struct Recipe {
  std::function<Layout(Sheet)> solve;
  /// The least `n_neighbors` for a number of components.
  std::function<Index(Index)> fewest_neighbors = [](Index) { return 1; };
  /// Otherwise lists are lengthened only to join a split graph, and new rows get fewer directions.
  bool needs_tangents = false;
  /// Whether the data must have as many independent directions as the map has axes.
  bool needs_rank = true;
  bool drop_strays = true;
  /// Whether each axis gets unit variance, or the method's scale stands.
  bool standardize = false;
  /// The number of centroids, as in `LleOptions`.
  Index n_landmarks = kEveryRow;
  bool is_sample = false;
  /// As in `AtlasParts`.
  double placement_reg = 0;
};

Embedding embed(const Rows& rows, const GraphOptions& options, const Recipe& recipe,
                const Context& context);

}  // namespace lowdim::spectral
