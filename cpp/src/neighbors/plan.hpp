#pragma once

#include <optional>

#include "lowdim/neighbors.hpp"

// Every automatic choice of the neighbour index.

namespace lowdim {

/// What a sample of the points tells.
struct PointFacts {
  Index n_rows = 0;
  Index n_cols = 0;
  bool is_sparse = false;
  /// The columns in which two random rows both have a value, on average.
  double overlap = 0;
  /// The share of the variance along the `kWidestTree` leading axes.
  double leading_variance = 0;
  double n_values = 0;  ///< Other than 0, in a row on average.
};

/// A k-d tree, and the boxes of the tile search, prune well in up to this many dimensions.
constexpr Index kWidestTree = 8;

enum class ExactSearch { tree, tiles, inverted, scan };

struct CellPlan {
  /// The points in a cell, on average.
  Index cell_size = 0;
  /// The principal axes to try first, or 0 for the columns themselves.
  Index n_axes = 0;
  /// The share of the variance that these axes must hold.
  double least_variance = 0;
  Index n_checked = 0;  ///< Points whose true neighbours are found, to measure the recall.
  double recall =
      0;  ///< What the sample must show; unless bounded, with two standard errors to spare.
  /// The search is given up for the exact one if it scans more than this share of the pairs.
  double most_scanned = 0;
  /// If positive, a query scans about this many points at most, whatever recall that gives.
  double budget = 0;
  /// These two limits are eased if a joined search scans at most this many points for each.
  double most_joined = 0;
};

/// The values that a query reads in an inverted index are doubled until the sample shows the
/// recall.
struct PostingPlan {
  Index n_checked = 0;
  double recall = 0;
  Index least_budget = 0;
  Index most_budget = 0;
};

struct IndexPlan {
  ExactSearch exact = ExactSearch::tiles;
  /// If one of these is set, that approximate search is tried first.
  std::optional<CellPlan> cells{};
  std::optional<PostingPlan> postings{};
  /// If that misses its planned recall or cost, the exact search takes over below this recall.
  double least_recall = 0;
};

/// Measures only the facts that the plan for these options depends on.
PointFacts point_facts(const Rows& points, const IndexOptions& options, const Context& context);

IndexPlan plan_index(const PointFacts& facts, const IndexOptions& options);

/// The plan for cells of this many columns. Choosing among wide centroids costs more than the scan,
/// so wide cells are larger.
CellPlan for_width(CellPlan plan, Index width, Index n_rows);

}  // namespace lowdim
