#pragma once

#include <memory>
#include <optional>

#include "lowdim/context.hpp"
#include "lowdim/distance.hpp"
#include "lowdim/neighbor_graph.hpp"
#include "lowdim/plan.hpp"

// A map that keeps each row's neighbours, by the forces of t-SNE (van der Maaten and Hinton 2008),
// and the overall layout, by a pull towards NNDP's map. Inputs must be finite.

namespace lowdim {

/// What is left unset is chosen from the data.
struct NeighborMapOptions {
  Index n_components = 2;  ///< From 1 to 64. Above 3 the map is made for clustering.
  /// More neighbours favour larger structure, and take longer.
  std::optional<Index> n_neighbors;
  /// With "precomputed", the rows are a square table of distances, with NaN for unknown pairs.
  Metric metric = {};
  /// The factor on the attraction. Raising it widens the gaps between clusters, and loses the
  /// order within them: 1 is t-SNE, and 4 looks like UMAP.
  std::optional<double> separation;
  /// How much the layout counts against the neighbours. From about 3 up, clusters break.
  double distance_weight = 0.25;
  /// From 0 to 1: how much a labelled row is drawn to its own class. At 0.5, classes part.
  double label_weight = 0;
  /// Each row's class, negative where it is unknown. Read only if `label_weight` is positive.
  RowIds labels;
  /// An earlier map to start from and to keep, for the first rows, with NaN for rows that it lacks.
  Matrix init;
  /// Takes the place of the search. Unless it is a search of these very rows, it is believed where
  /// they disagree with it.
  std::optional<NeighborGraph> neighbors;
  /// The steps on all rows.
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
  /// The ratio of distance to spacing that has a novelty of 1.
  double novelty_unit = 1;
};

struct NeighborMapFit;
struct NeighborMapGrowth;

/// A finished map, on which rows are placed. It never changes, and any number of threads may use it
/// at once. Except in `grown`, no result depends on the other rows of a call.
class NeighborMap {
 public:
  /// The rows of the map are `rows` and then `added`, and must outlive it. A table is not needed.
  /// Throws std::invalid_argument unless the parts fit together.
  NeighborMap(const Rows& rows, NeighborMapParts parts, const Rows& added = {});

  /// `NeighborIndex::stored` of the index of `rows`. Nothing, if none has been needed yet.
  std::string stored_index() const;
  /// The same map with the index that those bytes hold, which it would otherwise build.
  NeighborMap with_index(std::string_view stored, const Context& context) const;

  const NeighborMapParts& parts() const;

  /// For a table, each row holds its distances to all the fitted items.
  Matrix transform(const Rows& rows, const Context& context) const;

  /// How far each row is from the fitted ones. About 1% of rows like them score above 1.
  Vector novelty(const Rows& rows, const Context& context) const;

  /// The nearest rows of the map, by their row numbers. One such search serves the next two.
  Neighbors nearest(const Rows& rows, const Context& context) const;
  Matrix transform(const Neighbors& near, const Context& context) const;
  Vector novelty(const Neighbors& near, const Context& context) const;

  /// The share of each row's nearest fitted rows that are also nearest to it on the map.
  double score(const Rows& rows, const Context& context) const;

  /// For each place, a mean of the fitted rows that lie around it.
  Matrix inverse_transform(const Rows& places, const Context& context) const;

  /// The map with more rows, and with no place changed. `added` holds the rows that were added
  /// before, and then the new ones. A group that is unlike the earlier rows gets its own place.
  /// `groups` may name those groups instead, with a number for each new row, or -1 for none.
  NeighborMapGrowth grown(const Rows& added, const Context& context,
                          const std::optional<RowIds>& groups = std::nullopt) const;

  struct State;

 private:
  friend NeighborMapFit fit_neighbor_map(const Rows&, const NeighborMapOptions&, const Context&);

  std::shared_ptr<State> state_;
};

struct NeighborMapFit {
  NeighborMap map;
  /// Kullback and Leibler's, from the rows' affinities to the map's.
  double divergence = 0;
  /// The share of each row's 15 nearest that are among its 15 nearest on the map. The plan's
  /// "recall_against" tells whether those are nearest in the rows or in a given graph.
  double neighbor_recall = 0;
  /// The same share for each row, of its first neighbours in the graph.
  Vector row_recall;
  Index n_iter = 0;
  /// Its "structure" is false if `fit_clustering` finds one cluster, whatever the map shows.
  PlanSummary plan;
};

struct NeighborMapGrowth {
  NeighborMap map;
  Vector row_recall;  ///< Of the new rows.
};

/// `rows` must outlive the result. With `options.neighbors` there may be none, and the map then
/// places no further rows.
NeighborMapFit fit_neighbor_map(const Rows& rows, const NeighborMapOptions& options,
                                const Context& context);

}  // namespace lowdim
