#include "mds/placement.hpp"

#include <algorithm>
#include <cmath>

#include "base/row_ids.hpp"
#include "distance/table.hpp"

namespace lowdim {
namespace {

/// The fitted items that one new item has a distance to, in a unit of its own.
struct KnownItems {
  Eigen::MatrixXd places;
  Eigen::ArrayXd distances;
  Eigen::ArrayXd weights;  ///< Summing to 1.
  double unit = 1;
  /// Unless empty, any length from `distances` up to these is right.
  Eigen::ArrayXd longest = {};

  Eigen::ArrayXd targets(const Eigen::ArrayXd& length) const {
    return longest.size() == 0 ? distances : length.max(distances).min(longest).eval();
  }

  Eigen::ArrayXd lengths(const RowVector& place) const {
    Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(places.rows());
    for (Index c = 0; c < places.cols(); ++c)
      squares += (places.col(c).array() - place[c]).square();
    return squares.sqrt();
  }

  double stress(const RowVector& place) const {
    const Eigen::ArrayXd length = lengths(place);
    return (weights * (length - targets(length)).square()).sum();
  }

  /// Majorisation: each item proposes the point at its distance, in the direction of `place`.
  RowVector settle(RowVector place, const Context& context) const {
    const RowVector centre = weights.matrix().transpose().lazyProduct(places);
    for (int step = 0; step < 500; ++step) {
      context.poll();
      const Eigen::ArrayXd length = lengths(place);
      const Vector pulls = (length > 0).select(weights * targets(length) / length, 0);
      RowVector next = centre;
      for (Index c = 0; c < places.cols(); ++c) {
        next[c] += (pulls.array() * (place[c] - places.col(c).array())).sum();
      }
      const double moved = (next - place).norm();
      place = next;
      if (moved < 1e-7) break;
    }
    return place;
  }
};

KnownItems known_items(const FixedItems& fixed, const DistanceRanges& ranges) {
  const auto& [low, high, row, extent] = ranges;
  RowIds ids;
  for (RowId item = 0; item < low.size(); ++item) {
    require(!(low[item] < -kTableRounding * extent), "Negative values in data: the distance at (",
            row, ", ", item, ") is ", low[item], "; mark unknown pairs with NaN.");
    if (fixed.weights[item] > 0 && !std::isnan(low[item])) ids.push_back(item);
  }
  require(!ids.empty(), "Row ", row,
          " has no known distance to a fitted item, so it has no place.");
  const auto count = static_cast<Index>(ids.size());
  KnownItems known{Rows(fixed.places).gather(ids), Eigen::ArrayXd(count), Eigen::ArrayXd(count)};
  for (Index at = 0; at < count; ++at) {
    known.distances[at] = std::max(0.0, low[ids[at]]);
    known.weights[at] = fixed.weights[ids[at]];
  }
  if (fixed.sammon_floor > 0) {
    known.weights /= known.distances.max(fixed.sammon_floor) /
                     known.distances.max(fixed.sammon_floor).minCoeff();
  }
  known.weights /= known.weights.sum();
  known.unit = std::max(extent, known.distances.maxCoeff());
  known.places /= known.unit;
  known.distances /= known.unit;
  if (high.size() > 0) known.longest = high(ids) / known.unit;
  return known;
}

RowVector best_place(const KnownItems& known, PlacementPlan plan, const Context& context) {
  RowIds order = all_rows(known.distances.size());
  const Index n_starts = std::min<Index>(
      known.distances.size(), known.distances.size() < plan.few_distances ? plan.n_starts : 1);
  std::partial_sort(order.begin(),
                    order.begin() + std::min<Index>(n_starts + 1, known.distances.size()),
                    order.end(), [&](RowId a, RowId b) {
                      return std::pair(known.distances[a], a) < std::pair(known.distances[b], b);
                    });
  // An item at no distance from a fitted one is that item.
  if (known.longest.size() == 0 && known.distances[order[0]] == 0 &&
      (order.size() == 1 || known.distances[order[1]] > 0)) {
    return known.places.row(order[0]);
  }
  RowVector best;
  for (Index start = 0; start < n_starts; ++start) {
    // Off the item, in a direction that differs from start to start.
    RowVector place = known.places.row(order[start]);
    place[start / 2 % place.size()] +=
        (start % 2 == 0 ? 0.1 : -0.1) * known.distances[order[start]];
    place = known.settle(place, context);
    if (start == 0 || known.stress(place) < 0.999 * known.stress(best)) best = place;
  }
  return best;
}

}  // namespace

RowVector place_within(const FixedItems& fixed, const DistanceRanges& ranges, PlacementPlan plan,
                       const Context& context) {
  const KnownItems known = known_items(fixed, ranges);
  return best_place(known, plan, context) * known.unit;
}

std::pair<Matrix, double> place_by_stress(const FixedItems& fixed, const Rows& distances,
                                          PlacementPlan plan, const Context& context) {
  require(fixed.weights.size() == fixed.places.rows() && fixed.places.cols() > 0,
          "The model's weights do not match its places.");
  require(distances.cols() == fixed.places.rows(), "New items need a distance to each of the ",
          fixed.places.rows(), " fitted items, got ", distances.cols(), " columns.");
  const Table table(distances);
  double extent = 1e-307;
  for (Index item = 0; item < fixed.places.rows(); ++item) {
    if (fixed.weights[item] > 0)
      extent = std::max(extent, fixed.places.row(item).cwiseAbs().maxCoeff());
  }
  Matrix places(table.rows(), fixed.places.cols());
  Vector residuals(table.rows());
  Vector totals(table.rows());
  const auto place_rows = [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const KnownItems known = known_items(fixed, {distances.block(row, row + 1), {}, row, extent});
      const RowVector place = best_place(known, plan, context);
      places.row(row) = place * known.unit;
      const double share = known.unit / std::sqrt(table.cols() * table.rows());
      residuals[row] = (known.lengths(place) - known.distances).matrix().norm() * share;
      totals[row] = known.distances.matrix().norm() * share;
    }
  };
  context.parallel_for(table.rows(), 8, place_rows, "placing items");
  require(places.allFinite(), "A place on the map is beyond float64; scale the distances down.");
  return {std::move(places), totals.any() ? residuals.stableNorm() / totals.stableNorm() : 0};
}

}  // namespace lowdim
