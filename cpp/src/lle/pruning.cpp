#include "lle/pruning.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "graph/components.hpp"
#include "space/centroids.hpp"
#include "space/patch.hpp"

namespace lowdim::lle {
namespace {

constexpr int kPruningRounds = 3;
constexpr Index kPlaneProbes = 200;
constexpr Index kLenders = 3;
constexpr Index kAlwaysKept = 2;

/// A tangent plane for each row. A patch with a jump in it is tilted, so each row borrows the
/// plane of the flattest patch among its own and its nearest neighbours'.
class TangentPlanes {
 public:
  TangentPlanes(const Rows& points, const Adjacency& graph, Index dimension, const Context& context)
      : dimension_(dimension),
        directions_(Matrix::Zero(graph.size() * dimension, points.cols())),
        lenders_(graph.size()) {
    Vector shares(graph.size());
    Adjacency with_self;
    for (RowId row = 0; row < graph.size(); ++row) {
      with_self.targets.push_back(row);
      with_self.targets.insert(with_self.targets.end(), graph.row(row).begin(),
                               graph.row(row).end());
      with_self.end_row();
    }
    for_each_patch(points, with_self, points, context, [&](Patch& patch, Index row) {
      patch.decompose(dimension);
      shares[row] = patch.share_outside(dimension);
      directions_.middleRows(row * dimension, patch.scores().cols()) = patch.directions();
    });
    for (RowId row = 0; row < graph.size(); ++row) {
      lenders_[row] = row;
      for (Index at = 0; at < std::min(kLenders, graph.row(row).size()); ++at) {
        const RowId other = graph.row(row)[at];
        if (shares[other] < shares[lenders_[row]] - 1e-9) lenders_[row] = other;
      }
    }
  }

  /// The squared length of the part of `offset` that lies in the plane at `row`.
  double square_within(Index row, const double* offset) const {
    double square = 0;
    for (Index axis = 0; axis < dimension_; ++axis) {
      const double* direction = &directions_(lenders_[row] * dimension_ + axis, 0);
      double along = 0;
      for (Index c = 0; c < directions_.cols(); ++c) along += direction[c] * offset[c];
      square += along * along;
    }
    return square;
  }

 private:
  Index dimension_;
  Matrix directions_;
  RowIds lenders_;
};

/// Whether a quarter of the patches are flat. On a rougher sheet, true edges are as steep as jumps.
bool has_planes(const Rows& points, const Adjacency& graph, Index dimension) {
  const RowIds probes = Random(0).sample(graph.size(), kPlaneProbes);
  Patch patch;
  const auto is_flat = [&](RowId row) {
    patch.gather(points, graph.row(row), points, row);
    patch.decompose(0);
    return patch.share_outside(dimension) < kFlat;
  };
  return 4 * std::count_if(probes.begin(), probes.end(), is_flat) >= count_of(probes);
}

/// Marks the jumps among one row's edges.
void mark_jumps(const Patch& patch, const TangentPlanes& planes, Index row, IdRange targets,
                Index fewest, char* jumps) {
  const double farthest = patch.offsets().row(patch.size() - 1).squaredNorm();
  std::vector<std::pair<double, Index>> steep;
  for (Index at = kAlwaysKept; at < patch.size(); ++at) {
    const double* offset = &patch.offsets()(at, 0);
    const double square = patch.offsets().row(at).squaredNorm();
    const double across =
        square -
        (planes.square_within(row, offset) + planes.square_within(targets[at], offset)) / 2;
    // Steeper than 45 degrees, and clear of a grid's ties. Short edges are steep by noise alone.
    if (across > 0.501 * square && across > 0.1 * farthest)
      steep.emplace_back(-across / square, at);
  }
  std::sort(steep.begin(), steep.end());
  const Index count = std::min(static_cast<Index>(steep.size()), patch.size() - fewest);
  for (Index at = 0; at < count; ++at) jumps[steep[at].second] = 1;
}

}  // namespace

Adjacency without_jumps(const Rows& points, const Adjacency& graph, Index dimension, Index fewest,
                        const Context& context) {
  if (!has_planes(points, graph, dimension)) return graph;
  Adjacency kept = graph;
  for (int round = 0; round < kPruningRounds; ++round) {
    // Each round judges all the edges again, by the planes of those that the last round kept.
    const TangentPlanes planes(points, kept, dimension, context);
    std::vector<char> jumps(graph.targets.size());
    for_each_patch(points, graph, points, context, [&](Patch& patch, Index row) {
      mark_jumps(patch, planes, row, graph.row(row), fewest, &jumps[graph.offsets[row]]);
    });
    Adjacency next;
    for (Index row = 0; row < graph.size(); ++row) {
      for (Index edge = graph.offsets[row]; edge < graph.offsets[row + 1]; ++edge) {
        if (!jumps[edge]) next.add(graph.targets[edge], graph.values[edge]);
      }
      next.end_row();
    }
    if (next.targets == kept.targets) break;
    kept = std::move(next);
  }
  return connected_components(kept, context).count == 1 ? kept : graph;
}

}  // namespace lowdim::lle
