#include "extend/anchor_set.hpp"

#include <algorithm>

#include "base/require.hpp"
#include "space/patch.hpp"
#include "space/spanning.hpp"
#include "space/whitening.hpp"

namespace lowdim {
namespace {

/// Beyond this novelty, the offsets of a row's neighbours are equal to rounding.
constexpr double kFarthest = 1e15;

/// The distance from the origin to the nearest member, over that member's mean distance to the
/// rest.
double relative_distance(const Patch& patch) {
  const Matrix& offsets = patch.offsets();
  const double spacing = (offsets.rowwise() - offsets.row(0)).rowwise().norm().sum();
  const auto others = static_cast<double>(patch.size() - 1);
  const double distance = offsets.row(0).norm() * others;
  return distance > 0 ? std::min(kFarthest, distance / spacing) : 0;
}

/// The mean of each list's `places`, under weights that fall from infinity at distance 0 to nearly
/// nothing at the end of the list (Franke and Nielson, 1980).
Matrix weighted_means(const Adjacency& lists, const Rows& places, const Context& context) {
  Matrix out(lists.size(), places.cols());
  context.parallel_for(lists.size(), 1024, [&](Index begin, Index end) {
    Patch patch;
    Vector weights;
    for (Index row = begin; row < end; ++row) {
      const Eigen::ArrayXd distances = lists.row_values(row);
      require(distances[0] >= 0, "A distance to a fitted item is negative.");
      weights.setUnit(distances.size(), 0);
      if (distances[0] > 0) {
        weights = (distances[0] / distances - distances[0] / distances.maxCoeff() / 1.1).square();
      }
      patch.combine(places, lists.row(row), weights / weights.sum(), &out(row, 0));
    }
  });
  return out;
}

}  // namespace

const StableIndex& AnchorSet::index(const Context& context) const {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (!index_)
    index_.emplace(whitened(anchors_, whitening_, context),
                   IndexOptions{metric_, Exactness::always});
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
  if (!has_coordinates(metric_)) return weighted_means(lists, to.anchors(), context);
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

Matrix AnchorSet::novelty(const Points& rows, const Eigen::Ref<const Vector>& spacings,
                          const Context& context) const {
  const Adjacency nearest = index(context).nearest({rows, {}}, 1, context);
  Matrix out(rows.size(), 1);
  for (Index row = 0; row < rows.size(); ++row) {
    const double distance = nearest.values[row];
    out(row, 0) = distance > 0 ? std::min(kFarthest, distance / spacings[nearest.targets[row]]) : 0;
  }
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
