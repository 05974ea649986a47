#pragma once

#include "lowdim/neighbor_map.hpp"
#include "lowdim/neighbors.hpp"

// Every automatic choice of NeighborMap.

namespace lowdim::neighbor_map {

/// A row's affinities have a perplexity of this share of its neighbours.
constexpr double kPerplexityShare = 0.7;
/// The neighbours by which a map is measured.
constexpr Index kScoredNeighbors = 15;

/// The attraction is `early` times too strong while the clusters form, and then eases to `late`.
struct Schedule {
  Index n_early = 0;
  Index n_easing = 0;
  Index n_steps = 0;  ///< In all.
  double early = 1;
  double late = 1;
  double distance_weight = 0;
  double opening = 0;  ///< Of the repulsion's tree.

  double exaggeration(Index step) const;
};

struct MapPlan {
  Index n_neighbors = 0;
  /// NNDP learns the layout from at most this many rows, in at most this many steps.
  Index layout_rows = 0;
  Index layout_steps = 0;
  Index n_measured = 0;  ///< The rows on which the map's recall is measured.
  Schedule schedule;
};

void check_options(const Rows& rows, const NeighborMapOptions& options);

MapPlan plan_map(Index n_distinct, const NeighborMapOptions& options);

/// `index` is null if the neighbours were given.
PlanSummary summary(const MapPlan& plan, const NeighborMapOptions& options,
                    const NeighborIndex* index);

/// The share of a labelled row's attraction that goes to its own class.
double class_share(double label_weight);

/// The power of a distance that an affinity falls with: 1 if it is a square already.
double affinity_power(Metric metric);

}  // namespace lowdim::neighbor_map
