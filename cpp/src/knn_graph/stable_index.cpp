#include "knn_graph/stable_index.hpp"

#include <algorithm>
#include <mutex>

#include "base/row_ids.hpp"
#include "lowdim/neighbor_graph.hpp"
#include "neighbors/method.hpp"

namespace lowdim {
namespace {

bool are_tied(double nearer, double farther) { return farther - nearer <= 1e-7 * farther; }

void sort_ties_by_index(Adjacency& lists, const Context& context) {
  context.parallel_for(lists.size(), 8192, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const Index stop = lists.offsets[row + 1];
      for (Index first = lists.offsets[row], last = first + 1; first < stop; first = last++) {
        while (last < stop && are_tied(lists.values[last - 1], lists.values[last])) ++last;
        if (last - first > 1)
          std::sort(lists.targets.begin() + first, lists.targets.begin() + last);
      }
    }
  });
}

}  // namespace

Adjacency stable_lists(Adjacency lists, Index count, const Context& context) {
  sort_ties_by_index(lists, context);
  return first_edges(lists, count);
}

class StableIndex::Built {
 public:
  Built(Points points, const IndexOptions& options)
      : points_(std::move(points)), options_(options) {}

  Index size() const { return points_.size(); }
  const IndexOptions& options() const { return options_; }

  const NeighborIndex& index(const Context& context) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (index_) return *index_;
    IndexOptions options = options_;
    if (options.metric.is_precomputed()) {
      options.columns = points_.origins();
    } else if (options.is_bounded && options.n_neighbors < size()) {
      const NeighborGraph graph(
          points_, {options.n_neighbors, options.metric, options.exact, options.seed}, context);
      if (graph.n_nodes() == size()) return index_.emplace(*graph_.emplace(graph).index());
    }
    return index_.emplace(points_, options, context);
  }

  Adjacency search_self(Index count, const Context& context) {
    const NeighborIndex& built = index(context);
    return graph_ && count == options_.n_neighbors ? graph_->edges()
                                                   : as_graph(built.search_self(count, context));
  }

 private:
  Points points_;
  IndexOptions options_;
  std::mutex mutex_;
  std::optional<NeighborGraph> graph_;
  std::optional<NeighborIndex> index_;
};

StableIndex::StableIndex(Points points, const IndexOptions& options)
    : points_(std::move(points)), built_(std::make_shared<Built>(points_, options)) {}

Metric StableIndex::metric() const { return built_->options().metric; }

bool StableIndex::is_exact(const Context& context) const {
  return built_->options().exact == Exactness::always || built_->index(context).is_exact();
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
  const Neighbors all = built_->index(context).search(queries.points, width, context);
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

Adjacency StableIndex::search(const Queries& queries, Index count, const Context& context) const {
  const NeighborIndex& index = built_->index(context);
  count = std::min(count, points_.size() - (queries.own.empty() ? 0 : 1));
  Adjacency found;
  if (!numbers_ && queries.own.empty()) {
    found = as_graph(index.search(queries.points, count, context));
  } else if (!numbers_ && count_of(queries.own) == points_.size()) {
    found = built_->search_self(count, context);
  } else {
    found = as_graph(search_past(queries, count, numbers_ ? 2 : 1, context));
  }
  sort_ties_by_index(found, context);
  return found;
}

Adjacency StableIndex::nearest(const Queries& queries, Index count, const Context& context) const {
  Adjacency found = search(queries, count + 1, context);
  if (found.size() == 0 || found.row(0).size() <= count) return found;
  Adjacency graph = first_edges(found, count);

  // Where the list ends within a run of ties, look far enough to see the whole run.
  RowIds cut;
  for (RowId row = 0; row < graph.size(); ++row) {
    if (are_tied(found.row_values(row)[count - 1], found.row_values(row)[count]))
      cut.push_back(row);
  }
  if (cut.empty()) return graph;
  const Adjacency more = search(queries.select(cut), 2 * count + 16, context);
  for (Index at = 0; at < count_of(cut); ++at) {
    std::copy_n(more.row(at).begin(), count, &graph.targets[graph.offsets[cut[at]]]);
  }
  return graph;
}

}  // namespace lowdim
