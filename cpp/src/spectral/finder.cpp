#include "spectral/finder.hpp"

#include <algorithm>
#include <numeric>

#include "neighbors/neighbor_graph.hpp"

namespace lowdim::spectral {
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

}  // namespace

Finder::Finder(Points points, const Context& context)
    : points_(std::move(points)), index_(points_, context) {}

Queries Finder::everyone() const {
  Queries queries{points_, RowIds(points_.size())};
  std::iota(queries.own.begin(), queries.own.end(), 0);
  return queries;
}

Neighbors Finder::search(const Queries& queries, Index count, const Context& context) const {
  Neighbors found;
  if (queries.own.empty()) {
    found = index_.search(queries.points, std::min(count, points_.size()), context);
  } else if (count = std::min(count, points_.size() - 1); count_of(queries.own) == points_.size()) {
    found = index_.search_self(count, context);
  } else {
    const Neighbors all = index_.search(queries.points, count + 1, context);
    found = {all.distances.leftCols(count), all.indices.leftCols(count)};
    for (Index row = 0; row < all.indices.rows(); ++row) {
      const RowId* ids = &all.indices(row, 0);
      for (Index at = std::find(ids, ids + count, queries.own[row]) - ids; at < count; ++at) {
        found.indices(row, at) = ids[at + 1];
        found.distances(row, at) = all.distances(row, at + 1);
      }
    }
  }
  sort_ties_by_index(found, context);
  return found;
}

Adjacency Finder::nearest(const Queries& queries, Index count, const Context& context) const {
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

}  // namespace lowdim::spectral
