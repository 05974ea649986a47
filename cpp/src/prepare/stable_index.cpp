#include "prepare/stable_index.hpp"

#include <algorithm>
#include <mutex>
#include <tuple>

#include "base/magnitude.hpp"
#include "base/row_ids.hpp"
#include "neighbors/neighbor_graph.hpp"

namespace lowdim {
namespace {

bool are_tied(double nearer, double farther) { return farther - nearer <= 1e-7 * farther; }

void sort_ties_by_index(Neighbors& found, const Context& context) {
  const Index count = found.indices.cols();
  context.parallel_for(found.indices.rows(), 8192, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const double* distances = &found.distances(row, 0);
      RowId* ids = &found.indices(row, 0);
      for (Index first = 0, last = 1; first < count; first = last++) {
        while (last < count && are_tied(distances[last - 1], distances[last])) ++last;
        if (last - first > 1) std::sort(ids + first, ids + last);
      }
    }
  });
}

/// Each query holds its distances to all the items of the table that `points` were selected from.
Neighbors nearest_in_table(const Points& points, const Rows& queries, Index count,
                           const Context& context) {
  Neighbors found{Matrix(queries.rows(), count), RowMajor<RowId>(queries.rows(), count)};
  context.parallel_for(queries.rows(), rows_per_chunk(queries.cols()), [&](Index begin, Index end) {
    std::vector<double> values(queries.cols());
    std::vector<std::pair<double, RowId>> order(points.size());
    for (Index row = begin; row < end; ++row) {
      queries.read(row, values.data());
      for (RowId at = 0; at < points.size(); ++at) order[at] = {values[points.origin(at)], at};
      std::partial_sort(order.begin(), order.begin() + count, order.end());
      for (Index at = 0; at < count; ++at) {
        std::tie(found.distances(row, at), found.indices(row, at)) = order[at];
      }
    }
  });
  return found;
}

}  // namespace

class StableIndex::Built {
 public:
  Built(Points points, const IndexOptions& options)
      : points_(std::move(points)), options_(options) {}

  Index size() const { return points_.size(); }
  const IndexOptions& options() const { return options_; }

  /// Null for a table, which needs none.
  const NeighborIndex* index(const Context& context) {
    if (options_.metric.is_precomputed()) return nullptr;
    const std::lock_guard<std::mutex> lock(mutex_);
    if (!index_) index_.emplace(points_, options_, context);
    return &*index_;
  }

  Neighbors search(const Rows& queries, Index count, const Context& context) {
    const NeighborIndex* built = index(context);
    return built ? built->search(queries, count, context)
                 : nearest_in_table(points_, queries, count, context);
  }

 private:
  Points points_;
  IndexOptions options_;
  std::mutex mutex_;
  std::optional<NeighborIndex> index_;
};

StableIndex::StableIndex(Points points, const IndexOptions& options)
    : points_(std::move(points)), built_(std::make_shared<Built>(points_, options)) {}

Metric StableIndex::metric() const { return built_->options().metric; }

std::optional<double> StableIndex::recall(const Context& context) const {
  const NeighborIndex* index = built_->index(context);
  return index && !index->is_exact() ? std::optional(index->recall()) : std::nullopt;
}

StableIndex StableIndex::among(const RowIds& kept) const {
  StableIndex part(points_.select(kept), built_->options());
  // Passing over more than a tenth of the points costs more than a new index.
  if (10 * count_of(kept) < 9 * built_->size()) return part;
  RowIds positions(points_.size(), -1);
  for (RowId at = 0; at < count_of(kept); ++at) positions[kept[at]] = at;
  RowIds numbers = numbers_ ? *numbers_ : all_rows(points_.size());
  for (RowId& number : numbers) number = number < 0 ? -1 : positions[number];
  part.built_ = built_;
  part.numbers_ = std::make_shared<const RowIds>(std::move(numbers));
  return part;
}

void StableIndex::build(const Context& context) const { built_->index(context); }

Queries StableIndex::everyone() const { return {points_, all_rows(points_.size())}; }

/// Asks for `spare` more than `count`, and again for more where too many had to be passed over.
Neighbors StableIndex::search_past(const Queries& queries, Index count, Index spare,
                                   const Context& context) const {
  const Index width = std::min(count + spare, built_->size());
  const Neighbors all = built_->search(queries.points, width, context);
  Neighbors found{Matrix(all.indices.rows(), count), RowMajor<RowId>(all.indices.rows(), count)};
  RowIds short_lists;
  for (RowId row = 0; row < all.indices.rows(); ++row) {
    Index filled = 0;
    for (Index at = 0; at < width && filled < count; ++at) {
      const RowId id = numbers_ ? (*numbers_)[all.indices(row, at)] : all.indices(row, at);
      if (id < 0 || (!queries.own.empty() && id == queries.own[row])) continue;
      found.indices(row, filled) = id;
      found.distances(row, filled++) = all.distances(row, at);
    }
    if (filled < count) short_lists.push_back(row);
  }
  if (short_lists.empty()) return found;
  const Neighbors more = search_past(queries.select(short_lists), count, 8 * spare, context);
  found.indices(short_lists, Eigen::indexing::all) = more.indices;
  found.distances(short_lists, Eigen::indexing::all) = more.distances;
  return found;
}

Neighbors StableIndex::search(const Queries& queries, Index count, const Context& context) const {
  const NeighborIndex* index = built_->index(context);
  count = std::min(count, points_.size() - (queries.own.empty() ? 0 : 1));
  Neighbors found;
  if (!numbers_ && queries.own.empty()) {
    found = built_->search(queries.points, count, context);
  } else if (index && !numbers_ && count_of(queries.own) == points_.size()) {
    found = index->search_self(count, context);
  } else {
    found = search_past(queries, count, numbers_ ? 2 : 1, context);
  }
  sort_ties_by_index(found, context);
  return found;
}

Adjacency StableIndex::nearest(const Queries& queries, Index count, const Context& context) const {
  const Neighbors found = search(queries, count + 1, context);
  if (found.indices.cols() <= count) return neighbor_graph(found, found.indices.cols());
  Adjacency graph = neighbor_graph(found, count);

  // Where the list ends within a run of ties, look far enough to see the whole run.
  RowIds cut;
  for (RowId row = 0; row < graph.size(); ++row) {
    if (are_tied(found.distances(row, count - 1), found.distances(row, count))) cut.push_back(row);
  }
  if (cut.empty()) return graph;
  const Neighbors more = search(queries.select(cut), 2 * count + 16, context);
  for (Index at = 0; at < count_of(cut); ++at) {
    std::copy_n(&more.indices(at, 0), count, &graph.targets[graph.offsets[cut[at]]]);
  }
  return graph;
}

}  // namespace lowdim
