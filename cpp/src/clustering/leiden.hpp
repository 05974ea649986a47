#pragma once

#include "base/random.hpp"
#include "clustering/weights.hpp"

namespace lowdim::clustering {

struct LeidenOptions {
  /// Two nodes in one group gain their edge's weight, less this times the product of their volumes.
  /// For modularity it is the resolution over the sum of all the volumes.
  double penalty = 0;
  /// After the first, which starts from small groups of nodes.
  Index n_iterations = 1;
};

/// Groups of high modularity, by the algorithm of Traag, Waltman and van Eck (2019) with a greedy
/// refinement. A node's volume is its degree, which may count edges that `graph` leaves out.
Labels leiden(const Adjacency& graph, const Vector& volumes, const LeidenOptions& options,
              Random random, const Context& context);

/// Modularity has many maxima, and a higher one changes less with the seed and the sample. So this
/// takes the sets of nodes that several runs all keep together, and the best of further runs on
/// those sets (Ovelgönne and Geyer-Schulz 2013).
Labels leiden_consensus(const Adjacency& graph, const Vector& volumes, const LeidenOptions& options,
                        Index n_runs, std::uint64_t seed, const Context& context);

/// `leiden` within each of the `groups`, at a `resolution` of that group's own modularity.
Labels leiden_within(const Labels& groups, const Adjacency& graph, const Vector& volumes,
                     double resolution, Index n_iterations, std::uint64_t seed,
                     const Context& context);

}  // namespace lowdim::clustering
