#pragma once

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <tuple>

#include "base/adjacency.hpp"
#include "lowdim/neighbors.hpp"
#include "neighbors/archive.hpp"

namespace lowdim {

/// A way to search.
class NeighborIndex::Method {
 public:
  Method() = default;
  virtual ~Method() = default;
  Method(const Method&) = delete;
  Method& operator=(const Method&) = delete;

  virtual const char* name() const = 0;

  /// Fills `found`, which has the size that is wanted. Without queries, each point is one.
  virtual void search(const Rows* queries, Neighbors& found, const Context& context) const = 0;

  /// A method that is quick to make writes nothing.
  virtual void save(Archive&) const {}
};

using SearchMethod = std::shared_ptr<const NeighborIndex::Method>;

/// These two are for metrics whose key is a squared Euclidean distance.
SearchMethod make_kd_tree(const Rows& points, Metric metric, const Context& context);
SearchMethod make_tile_search(const Rows& points, Metric metric, const Context& context);
SearchMethod make_inverted_search(const Rows& points, Metric metric, const Context& context);
SearchMethod make_scan(const Rows& points, Metric metric, const Context& context);
/// The points are rows of a table, with their `columns` in it, or with none for all. Their values
/// are read only by a search without queries.
SearchMethod make_table_scan(const Rows& points, RowIds columns);

/// The index of the rows `ids`, which rise and need not outlive it.
NeighborIndex index_of(const Rows& rows, const RowIds& ids, IndexOptions options,
                       const Context& context);

void require_square_table(const Rows& rows, Metric metric);

struct CellPlan;
struct PostingPlan;

struct Approximation {
  SearchMethod method;
  double recall = 0;
  bool is_worthwhile = false;  ///< Whether it has the planned recall at the planned cost.
  std::shared_ptr<RecallSample> sample{};  ///< Of a search of cells.
};

Approximation make_cell_search(const Rows& points, const IndexOptions& options,
                               const CellPlan& plan, const Context& context);

Approximation make_cut_inverted_search(const Rows& points, const IndexOptions& options,
                                       const PostingPlan& plan, const Context& context);

/// Reads what a search of cells, of the same points, has saved.
SearchMethod load_cell_search(const Rows& points, const IndexOptions& options, Archive& archive,
                              const Context& context);

inline Neighbors room_for(Index n_queries, Index n_neighbors) {
  return {Matrix(n_queries, n_neighbors), RowMajor<RowId>(n_queries, n_neighbors)};
}

/// The power of two that keeps the squares of the rows in range.
double search_factor(const Rows& points, Metric metric, const Context& context);

/// Turns `Shortlist`s of keys, between rows times `factor`, into sorted distances.
void finish_lists(Neighbors& found, Metric metric, double factor, const Context& context);

/// Lists that are one shorter: without the point `own` of each query, or else without the last.
Neighbors without_own(const Neighbors& found, const RowIds& own);

/// Lists among the rising rows `ids`, by the numbers of those rows; and the reverse.
Neighbors by_row_numbers(Neighbors lists, const RowIds& ids);
Neighbors by_node_numbers(Neighbors lists, const RowIds& ids);

/// Each list as a row of a graph, with its distances as values.
Adjacency as_graph(const Neighbors& lists);

/// The best candidates so far for one query, by distance and then index, with the worst last.
/// A short list is kept sorted. A long one is a heap that grows from the end, until `finish`.
class Shortlist {
 public:
  Shortlist(double* distances, RowId* ids, Index size)
      : distances_(distances), ids_(ids), last_(size - 1), n_taken_(size) {}
  Shortlist(Neighbors& found, Index row)
      : Shortlist(found.distances.row(row).data(), found.indices.row(row).data(),
                  found.indices.cols()) {}

  /// No other object may then add to the list while this one does.
  void clear() {
    n_taken_ = 0;
    std::fill_n(distances_, last_ + 1, std::numeric_limits<double>::infinity());
    std::fill_n(ids_, last_ + 1, std::numeric_limits<RowId>::max());
  }

  double worst() const { return distances_[last_]; }

  bool admits(double distance, RowId id) const { return beats(distance, id, last_); }

  void offer(double distance, RowId id) {
    if (!admits(distance, id)) return;
    Index at = last_;
    if (last_ < kLongestSorted) {
      for (at = std::min(n_taken_++, last_); at > 0 && beats(distance, id, at - 1); --at)
        move(at - 1, at);
    } else {
      for (Index child = 0; (child = 2 * at - last_ - 1) >= 0; at = child) {
        if (child > 0 && beats(distances_[child], ids_[child], child - 1)) --child;
        if (!beats(distance, id, child)) break;
        move(child, at);
      }
    }
    distances_[at] = distance;
    ids_[at] = id;
  }

  void finish() {
    if (last_ < kLongestSorted) return;
    std::vector<std::pair<double, RowId>> entries(last_ + 1);
    for (Index at = 0; at <= last_; ++at) entries[at] = {distances_[at], ids_[at]};
    std::sort(entries.begin(), entries.end());
    for (Index at = 0; at <= last_; ++at) std::tie(distances_[at], ids_[at]) = entries[at];
  }

 private:
  static constexpr Index kLongestSorted = 128;

  void move(Index from, Index to) {
    distances_[to] = distances_[from];
    ids_[to] = ids_[from];
  }

  bool beats(double distance, RowId id, Index at) const {
    return distance < distances_[at] || (distance == distances_[at] && id < ids_[at]);
  }

  double* distances_;
  RowId* ids_;
  Index last_;
  Index n_taken_;  ///< The entries from here on are known to be empty.
};

}  // namespace lowdim
