#pragma once

#include "neighbors/cell_search.hpp"

namespace lowdim {

/// How a search did on the sample.
struct SearchTrial {
  double recall = 0;
  double error = 0;     ///< The recall's standard error.
  double compared = 0;  ///< The share of the points that a query was compared with.

  double assured() const { return recall - 2 * error; }
};

/// Some of the points with their true neighbours, on which approximate searches are tried.
struct RecallSample {
  RecallSample(RowIds ids, Neighbors truth) : ids(std::move(ids)), truth(std::move(truth)) {}
  /// Changes the effort of `search`.
  RecallSample(CellSearch& search, Index count, Index n_neighbors, std::uint64_t seed,
               const Context& context);

  /// `search` fills the lists of `ids`, and returns what it compared. A point can stand in for a
  /// true neighbour at the same distance, but not for a nearer one.
  SearchTrial trial(const std::function<double(Neighbors&)>& search) const;

  RowIds ids;
  Neighbors truth;
};

}  // namespace lowdim
