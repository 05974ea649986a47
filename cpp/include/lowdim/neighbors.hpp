#pragma once

#include <memory>

#include "lowdim/context.hpp"
#include "lowdim/distance.hpp"

namespace lowdim {

/// One row for each query, nearest first. Ties go to the lower index.
struct Neighbors {
  Matrix distances;
  RowMajor<RowId> indices;
};

enum class NeighborSearch {
  automatic,  ///< The tree up to 8 columns, tiles beyond.
  tree,       ///< A k-d tree.
  tiles,      ///< Matrix products on tiles, skipping what a lower bound rules out.
};

enum class Exactness {
  automatic,  ///< Exact wherever that costs about the same, and never in quadratic time above
              ///< 100,000 rows.
  always,
  never,  ///< Approximate, unless the points are few or narrow, up to 100,000 sparse ones, or a
          ///< table.
};

inline constexpr double kUsualRecall = 0.955;

struct IndexOptions {
  /// With "precomputed", points and queries alike are rows of distances to the points.
  Metric metric = {};
  Exactness exact = Exactness::automatic;
  /// An approximate search is tuned for this many neighbours.
  Index n_neighbors = 15;
  std::uint64_t seed = 0;
  NeighborSearch search = NeighborSearch::automatic;
  /// An approximate search works until it finds at least this share of them, which is below 1.
  double recall = kUsualRecall;
  /// With "precomputed", the column of each point, if the points are chosen rows of a table.
  RowIds columns{};
  /// Whether the search settles for a lower recall where more would take more than linear time.
  /// If it approximates, its distances are right to about five digits.
  bool is_bounded = false;
  /// What `NeighborIndex::stored` gave for the same points and options. It is read at once.
  std::string_view stored{};
};

struct RecallSample;

/// The neighbours among `points`, which must be finite and outlive the index. No result depends on
/// the threads or on the other queries. The distances are exact, even where the lists are not.
/// Any number of threads may search one index at once.
class NeighborIndex {
 public:
  /// Exact and Euclidean.
  NeighborIndex(const Rows& points, const Context& context,
                NeighborSearch search = NeighborSearch::automatic);
  NeighborIndex(const Rows& points, const IndexOptions& options, const Context& context);

  /// The nearest points to each query.
  Neighbors search(const Rows& queries, Index n_neighbors, const Context& context) const;

  /// The nearest other points to each point. A copy of a point counts as another point.
  Neighbors search_self(Index n_neighbors, const Context& context) const;

  const Rows& points() const { return points_; }

  bool is_exact() const { return is_exact_; }
  /// The share of the true neighbours that the search found, for a sample of the points.
  double recall() const { return recall_; }
  /// The same for these lists of `search_self`, where that can be measured.
  double recall_of(const Neighbors& lists) const;
  /// How it searches, for people to read.
  const char* method_name() const;

  /// Bytes from which `IndexOptions::stored` restores an approximate index without building it.
  /// An exact one has none.
  std::string stored() const;

  class Method;

 private:
  Rows points_;
  std::shared_ptr<const Method> method_;
  std::shared_ptr<const RecallSample> sample_;
  bool is_exact_ = true;
  double recall_ = 1;
};

/// The maximum-likelihood dimension of Levina and Bickel (2004), with the inverses averaged over
/// the rows. Copies and near copies count once.
double intrinsic_dimension(const Rows& points, Index n_neighbors, const Context& context);

}  // namespace lowdim
