#pragma once

#include "lowdim/neighbor_map.hpp"

// Every automatic choice of NeighborMap.

namespace lowdim::neighbor_map {

/// A row's affinities have a perplexity of this share of its neighbours.
constexpr double kPerplexityShare = 0.7;
/// The neighbours by which a map is measured.
constexpr Index kScoredNeighbors = 15;
/// The edges that a node of a coarse graph keeps.
constexpr Index kCoarseNeighbors = 20;
/// The rounds of averaging that spread a coarse map over the finer graph.
constexpr Index kSmoothingRounds = 3;
/// NNDP learns the layout from at most this many rows, in at most this many steps. Only its coarse
/// shape counts, which five times as many do not improve.
constexpr Index kLayoutRows = 1024;
constexpr Index kLayoutSteps = 150;

/// What is set apart lies this share of the map's width beyond its outline.
constexpr double kApartShare = 0.1;

/// The descent on one graph.
struct Stage {
  const char* name = "mapping";
  Index n_steps = 0;
  /// The attraction counts `early` times in the first `n_early` steps, and then eases to `late`.
  Index n_early = 0;
  Index n_easing = 0;
  double early = 1;
  double late = 1;
  double start_radius = 1;
  /// The attraction is held back where it would shrink the map below this radius.
  double least_radius = 1.5;
  /// The weight of the pull to the guide, which halves for a row that is `tolerance` radii from
  /// its place there.
  double pull = 0;
  double tolerance = 1e9;
  double first_rate = 1;
  double momentum = 0;
  Index n_fading = 0;  ///< The last steps, over which the rate falls to 0.
  /// The repulsion changes more slowly than the attraction, and costs more.
  Index steps_per_repulsion = 1;
  /// Of the repulsion's tree. It is then right to a few percent, and maps are as good as with exact
  /// sums.
  double opening = 0.5;

  double exaggeration(Index step) const;
  double rate(Index step) const;
};

struct MapPlan {
  Index ratio = 0;            ///< The nodes of a graph for each node of the next coarser one.
  std::vector<Stage> stages;  ///< One for each graph, from the coarsest to the rows' own.
  /// The coarsest map is bent this share of the way to the layout, by a field that is smooth over
  /// `warp_width` times its radius.
  double warp = 0;
  double warp_width = 0;
};

void check_options(const Rows& rows, const NeighborMapOptions& options);

MapPlan plan_map(Index n_nodes, const NeighborMapOptions& options);

/// The share of their pull that the later stages keep, if the first has ended at `radius`. A map
/// that the attraction has pressed down to the least radius has no gaps worth keeping.
double firmness(const Stage& first, double radius);

/// The share of a labelled row's attraction that goes to its own class.
double class_share(double label_weight);

}  // namespace lowdim::neighbor_map
