#include "space/spanning.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "space/patch.hpp"

namespace lowdim {
namespace {

/// The searches widen to these multiples of the list.
constexpr Index kWidenings[] = {16, 128};

/// A row stands clear of a span if it leaves at 60 degrees or more; this is the sine, squared.
constexpr double kSteep = 0.75;

/// Gram-Schmidt with pivoting on the offsets of a list from its first member.
class Span {
 public:
  /// Returns whether the first `count` offsets of `patch` span `dimension` dimensions.
  bool measure(const Patch& patch, Index count, Index dimension) {
    if (count != count_) {
      // A list in general position falls below this share less than once in a million.
      const auto spare = static_cast<double>(std::max<Index>(1, count - dimension));
      least_ = std::min(0.01, std::pow(1e-7, 2 / spare));
      count_ = count;
    }
    const Matrix& offsets = patch.offsets();
    rest_.resize(offsets.rows(), offsets.cols());
    for (Index at = 0; at < rest_.rows(); ++at) {
      for (Index c = 0; c < rest_.cols(); ++c) rest_(at, c) = offsets(at, c) - offsets(0, c);
    }
    double first = 0;
    for (rank_ = 0; rank_ < dimension;) {
      Index pivot = 0;
      double longest = 0;
      for (Index at = 1; at < count; ++at) {
        // The margin leaves ties to the order of the list.
        if (const double square = dot(at, at); square > longest * (1 + 1e-6)) {
          longest = square;
          pivot = at;
        }
      }
      first = std::max(first, longest);
      if (!(longest > least_ * first)) return false;
      if (rank_ + 1 == dimension) break;
      remove(pivot);
    }
    return true;
  }

  /// After a failed `measure`: picks from the offsets after the first `count` until the span is
  /// full, or none is steep enough. Returns whether it is full.
  bool complete(const Patch& patch, Index count, Index dimension, std::vector<Index>& picks) {
    const Vector squares =
        (patch.offsets().rowwise() - patch.offsets().row(0)).rowwise().squaredNorm();
    while (rank_ < dimension) {
      Index first = count;
      while (first < rest_.rows() && !(dot(first, first) > kSteep * squares[first])) ++first;
      if (first == rest_.rows()) return false;
      for (const double side : {1.0, -1.0}) pick_in_cone(first, side, count, squares, picks);
      remove(first);
    }
    return true;
  }

 private:
  double dot(Index a, Index b) const {
    double sum = 0;
    for (Index c = 0; c < rest_.cols(); ++c) sum += rest_(a, c) * rest_(b, c);
    return sum;
  }

  void remove(Index pivot) {
    const double inverse = 1 / dot(pivot, pivot);
    for (Index at = 0; at < rest_.rows(); ++at) {
      const double along = at == pivot ? 0 : dot(at, pivot) * inverse;
      for (Index c = 0; c < rest_.cols(); ++c) rest_(at, c) -= along * rest_(pivot, c);
    }
    rest_.row(pivot).setZero();
    ++rank_;
  }

  /// The nearest row on one side, and those that are about as near. They spread along the
  /// nearest one's own line, which keeps the patch wider than it is bent.
  void pick_in_cone(Index axis, double side, Index count, const Vector& squares,
                    std::vector<Index>& picks) const {
    std::vector<Index> cone;
    for (Index at = count; at < rest_.rows(); ++at) {
      const double along = side * dot(at, axis);
      // Within 6 times the first row's distance, and then a fifth beyond the nearest in the cone.
      // The squares are not round, so that no distance on a regular grid ties with them.
      const double limit = cone.empty() ? 36.1 * squares[axis] : 1.41 * squares[cone[0]];
      // The far side may turn away as the sheet bends. Without it the sheet would hinge here.
      const bool inside = along > 0 && dot(at, at) > kSteep * squares[at] &&
                          along * along > (side > 0 ? kSteep : 0.3) * dot(at, at) * dot(axis, axis);
      if (inside && squares[at] < limit) cone.push_back(at);
    }
    for (const Index at : cone) {
      if (std::find(picks.begin(), picks.end(), at) == picks.end()) picks.push_back(at);
    }
  }

  Matrix rest_;
  Index rank_ = 0;
  Index count_ = 0;
  double least_ = 0;
};

RowIds flat_lists(const Rows& points, const Rows& origins, const Adjacency& graph, Index dimension,
                  const Context& context) {
  std::vector<char> flat(graph.size());
  context.parallel_for(graph.size(), patches_per_chunk(points, graph), [&](Index begin, Index end) {
    Patch patch;
    Span span;
    for (Index row = begin; row < end; ++row) {
      patch.gather(points, graph.row(row), origins, row);
      flat[row] = static_cast<char>(!span.measure(patch, patch.size(), dimension));
    }
  });
  RowIds rows;
  for (RowId row = 0; row < graph.size(); ++row) {
    if (flat[row]) rows.push_back(row);
  }
  return rows;
}

/// Appends to `added` the edges that complete the listed `rows`, and returns those it cannot.
RowIds widen(const StableIndex& index, const Queries& queries, const RowIds& rows, Index count,
             Index width, Index dimension, std::vector<Edge>& added, const Context& context) {
  RowIds left;
  const Index batch = 1 + (Index{1} << 21) / width;
  for (Index first = 0; first < count_of(rows); first += batch) {
    const RowIds some(rows.begin() + first, rows.begin() + std::min(first + batch, count_of(rows)));
    const Queries asked = queries.select(some);
    const Adjacency wide = index.nearest(asked, width, context);
    std::vector<std::vector<Index>> picks(some.size());
    for_each_patch(index.points(), wide, asked.points, context, [&](Patch& patch, Index at) {
      Span span;
      span.measure(patch, count, dimension);
      if (!span.complete(patch, count, dimension, picks[at])) picks[at].clear();
    });
    for (Index at = 0; at < wide.size(); ++at) {
      if (picks[at].empty()) left.push_back(some[at]);
      for (const Index pick : picks[at]) {
        added.push_back({some[at], wide.row(at)[pick], wide.row_values(at)[pick]});
      }
    }
  }
  return left;
}

}  // namespace

Spanning span_graph(const StableIndex& index, Adjacency& graph, Index dimension,
                    const Context& context) {
  RowIds flat = flat_lists(index.points(), index.points(), graph, dimension, context);
  if (flat.empty()) return {};
  const Queries queries = index.everyone();
  const Index count = graph.row(0).size();
  Spanning result;
  std::vector<Edge> added;
  for (const Index multiple : kWidenings) {
    // On a curve no search helps, and a trial on a few rows shows that cheaply.
    const RowIds trial = picked(flat, Random(0).sample(count_of(flat), 64));
    std::vector<Edge> unused;
    const Index width = multiple * count;
    const RowIds left = widen(index, queries, trial, count, width, dimension, unused, context);
    if (10 * left.size() >= 9 * trial.size()) continue;
    flat = widen(index, queries, flat, count, width, dimension, added, context);
    result.widest_search = width;
  }
  graph = with_edges(graph, std::move(added));
  result.unresolved = count_of(flat);
  return result;
}

void span_queries(const StableIndex& index, const Queries& queries, Adjacency& graph,
                  Index dimension, Index widest_search, const Context& context) {
  if (widest_search == 0) return;
  RowIds flat = flat_lists(index.points(), queries.points, graph, dimension, context);
  const Index count = graph.row(0).size();
  std::vector<Edge> added;
  for (const Index multiple : kWidenings) {
    if (multiple * count > widest_search) break;
    flat = widen(index, queries, flat, count, multiple * count, dimension, added, context);
  }
  graph = with_edges(graph, std::move(added));
}

}  // namespace lowdim
