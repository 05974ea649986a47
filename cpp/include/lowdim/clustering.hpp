#pragma once

#include <memory>
#include <optional>

#include "lowdim/neighbor_graph.hpp"

// Clusters of the neighbour graph. Modularity (Traag, Waltman and van Eck 2019) cuts the graph into
// pieces, which are joined into a tree. The clusters are the branches that gaps set apart or that
// last longest, and one cloud stays whole. Inputs must be finite.

namespace lowdim {

/// What is left unset is chosen from the data.
struct ClusteringOptions {
  /// Exactly so many, whether or not the data parts there.
  std::optional<Index> n_clusters;
  /// In rows, with their copies. A smaller group joins the cluster that it touches most, and is a
  /// group of outliers if it is far from all.
  std::optional<Index> min_cluster_size;
  /// More neighbours favour larger clusters, and take longer.
  std::optional<Index> n_neighbors;
  /// With "precomputed", the rows are a square table of distances, with NaN for unknown pairs.
  Metric metric = {};
  /// Takes the place of the search. All its edges count, and the rows may then be empty.
  std::optional<NeighborGraph> neighbors;
  std::uint64_t seed = 0;
};

/// All that is needed to label new rows.
struct ClusteringParts {
  Metric metric = {};
  Index n_neighbors = 0;
  std::uint64_t seed = 0;
  RowIds labels;    ///< Of every row: from 0 for the largest cluster, and -1 for an outlier.
  RowIds distinct;  ///< The rows that copy no earlier one.
  /// Of each distinct row, the distance up to which it votes on a new one. Empty after a graph from
  /// elsewhere, and then no new row is an outlier for its distance.
  Vector reaches;
  /// Of each distinct row, its number of copies. Empty if each has one vote.
  Vector masses;
};

struct Votes {
  RowIds labels;       ///< -1 for an outlier.
  Vector confidences;  ///< The share of the vote that each label has; 0 for an outlier.
};

struct ClusteringFit;

/// Fitted clusters, to which rows are assigned by a vote of their nearest fitted rows. No result
/// depends on the other rows of a call, and any number of threads may use one object at once.
class NeighborClustering {
 public:
  /// `rows` are the fitted ones, which must outlive it; a table is not needed. Throws
  /// std::invalid_argument unless the parts fit together.
  NeighborClustering(const Rows& rows, ClusteringParts parts);

  /// The bytes of the approximate index of its rows, if it has built one.
  std::string stored_index() const;
  /// The same clusters with the index that those bytes hold, which they would otherwise build.
  NeighborClustering with_index(std::string_view stored, const Context& context) const;

  const ClusteringParts& parts() const;
  Index n_clusters() const;

  /// The share of each row's vote that goes to each cluster. An outlier's shares are all 0.
  /// For a table, each row holds its distances to all the fitted items.
  Matrix transform(const Rows& rows, const Context& context) const;

  /// The cluster with the largest share, or -1. A fitted row gets its own label.
  RowIds predict(const Rows& rows, const Context& context) const;

  /// The nearest fitted rows of each row, by their row numbers.
  Neighbors nearest(const Rows& rows, const Context& context) const;

  /// The vote of such rows, which a map of the same rows may have found. `labels` has one for each
  /// fitted row, and may be other than the clusters' own.
  Votes vote(const Neighbors& near, const RowIds& labels, const Context& context) const;

 private:
  friend ClusteringFit fit_clustering(const Rows&, const ClusteringOptions&, const Context&);

  struct State;
  std::shared_ptr<State> state_;
};

struct ClusteringFit {
  NeighborClustering clusters;
  /// One row of labels for each level, from coarse to fine. Each divides the one before it.
  RowMajor<RowId> levels;
  /// For each row, the chance that two random steps along the graph stay in its cluster.
  Vector probabilities;
  /// For each cluster, the mean of those chances.
  Vector stability;
  PlanSummary plan;
};

/// `rows` must outlive the result.
ClusteringFit fit_clustering(const Rows& rows, const ClusteringOptions& options,
                             const Context& context);

}  // namespace lowdim
