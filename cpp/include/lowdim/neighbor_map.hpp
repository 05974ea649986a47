#pragma once

#include <memory>
#include <optional>

#include "lowdim/context.hpp"
#include "lowdim/distance.hpp"
#include "lowdim/plan.hpp"

// A map that keeps each row's neighbours, by the forces of t-SNE (van der Maaten and Hinton 2008),
// and the overall layout, by a pull towards NNDP's map. Inputs must be finite.

namespace lowdim {

/// What is left unset is chosen from the data.
struct NeighborMapOptions {
  Index n_components = 2;  ///< From 1 to 3.
  /// More neighbours favour larger structure, and take longer.
  std::optional<Index> n_neighbors;
  /// With "precomputed", the rows are a square table of distances, with NaN for unknown pairs.
  Metric metric = {};
  /// The factor on the attraction. Raising it widens the gaps between clusters, and loses the
  /// order within them: 1 is t-SNE, and 4 looks like UMAP.
  double separation = 1.3;
  /// How much the layout counts against the neighbours. From about 3 up, clusters break.
  double distance_weight = 0.25;
  /// From 0 to 1: how much a labelled row is drawn to its own class. At 0.5, classes part.
  double label_weight = 0;
  /// Each row's class, negative where it is unknown. Read only if `label_weight` is positive.
  RowIds labels;
  /// The layout to start from and to keep, for the first rows, with NaN for rows that it lacks.
  Matrix init;
  /// Neighbours found elsewhere: row i has a value other than 0 in the column of each of its own.
  std::optional<Rows> neighbors;
  std::optional<Index> max_iter;
  std::uint64_t seed = 0;
};

/// All that a fit learns. Copies of a row count once, as the first of them.
struct NeighborMapParts {
  Metric metric = {};
  Index n_neighbors = 0;
  std::uint64_t seed = 0;
  Matrix places;    ///< Of every row.
  RowIds distinct;  ///< The rows that copy no earlier one.
  Vector spacings;  ///< Of each distinct row, the mean distance to its neighbours.
};

struct NeighborMapFit;

/// A finished map, on which rows are placed. No result depends on the other rows of a call, and any
/// number of threads may use one map at once.
class NeighborMap {
 public:
  /// `rows` are the fitted ones, which must outlive the map; a table is not needed. Throws
  /// std::invalid_argument unless the parts fit together.
  NeighborMap(const Rows& rows, NeighborMapParts parts);

  const NeighborMapParts& parts() const;

  /// For a table, each row holds its distances to all the fitted items.
  Matrix transform(const Rows& rows, const Context& context) const;

  /// The distance of each row to the nearest fitted one, over the spacing of the rows around it.
  Vector novelty(const Rows& rows, const Context& context) const;

  /// The share of each row's nearest fitted rows that are also nearest to it on the map.
  double score(const Rows& rows, const Context& context) const;

  /// For each place, a mean of the fitted rows that lie around it.
  Matrix inverse_transform(const Rows& places, const Context& context) const;

 private:
  friend NeighborMapFit fit_neighbor_map(const Rows&, const NeighborMapOptions&, const Context&);

  struct State;
  std::shared_ptr<State> state_;
};

struct NeighborMapFit {
  NeighborMap map;
  /// Kullback and Leibler's, from the rows' affinities to the map's.
  double divergence = 0;
  /// The share of each row's 15 nearest that are among its 15 nearest on the map, for a sample.
  double neighbor_recall = 0;
  Index n_iter = 0;
  PlanSummary plan;
};

/// `rows` must outlive the result.
NeighborMapFit fit_neighbor_map(const Rows& rows, const NeighborMapOptions& options,
                                const Context& context);

}  // namespace lowdim
