#include "extend/anchor_set.hpp"

#include <algorithm>

#include "prepare/patch.hpp"
#include "prepare/spanning.hpp"
#include "prepare/whitening.hpp"

namespace lowdim {
namespace {

/// The distance from the origin to the nearest member, over that member's mean distance to the
/// rest.
double relative_distance(const Patch& patch) {
  const Matrix& offsets = patch.offsets();
  const double spacing = (offsets.rowwise() - offsets.row(0)).rowwise().norm().sum();
  const auto others = static_cast<double>(patch.size() - 1);
  // Beyond this the members' offsets are equal to rounding.
  constexpr double kFarthest = 1e15;
  const double distance = offsets.row(0).norm() * others;
  return distance > 0 ? std::min(kFarthest, distance / spacing) : 0;
}

}  // namespace

const StableIndex& AnchorSet::index(const Context& context) const {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (!index_) index_.emplace(whitened(Points(anchors_), whitening_, context));
  index_->build(context);
  return *index_;
}

Queries AnchorSet::queries_of(const Points& rows, const Context& context) const {
  return {whitened(rows, whitening_, context), {}};
}

RowIds AnchorSet::nearest_anchors(const Points& rows, const Context& context) const {
  return index(context).nearest(queries_of(rows, context), 1, context).targets;
}

Matrix AnchorSet::carry(const Points& rows, const AnchorSet& to, const AtlasParts& settings,
                        const Context& context) const {
  const StableIndex& search = index(context);
  const Queries queries = queries_of(rows, context);
  Adjacency lists = search.nearest(queries, settings.n_neighbors, context);
  span_queries(search, queries, lists, settings.dimension, settings.reach, context);
  Matrix out(rows.size(), to.anchors().cols());
  for_each_patch(search.points(), lists, queries.points, context, [&](Patch& patch, Index row) {
    auto weights = lists.row_values(row);
    // The ridge would pull a near copy of an anchor away from it.
    const bool is_near_copy = weights[0] < 1e-3 * weights[weights.size() - 1];
    if (weights[0] == 0) {
      weights.setUnit(0);  // The row is that anchor.
    } else if (settings.reg > 0 && !is_near_copy) {
      patch.regularized_weights(settings.reg, weights);
    } else {
      patch.decompose(settings.dimension, Patch::Around::near_mean);
      patch.tangent_weights(weights);
    }
    patch.combine(to.anchors(), lists.row(row), weights, &out(row, 0));
  });
  return out;
}

Matrix AnchorSet::novelty(const Points& rows, Index n_neighbors, const Context& context) const {
  const StableIndex& search = index(context);
  const Queries queries = queries_of(rows, context);
  const Points nearest = search.points().select(search.nearest(queries, 1, context).targets);
  const Adjacency lists = search.nearest({nearest, {}}, n_neighbors + 1, context);
  // Whitening drops the directions in which the data does not vary, so look without it too.
  Matrix out = Matrix::Zero(rows.size(), 1);
  const auto measure = [&](Patch& patch, Index row) {
    out(row, 0) = std::max(out(row, 0), relative_distance(patch));
  };
  for_each_patch(search.points(), lists, queries.points, context, measure);
  for_each_patch(anchors_, lists, rows, context, measure);
  return out;
}

}  // namespace lowdim
