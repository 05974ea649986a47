// New items on the map of a table: each goes where its own stress against the fitted items is
// least.

#include <algorithm>
#include <cmath>

#include "base/row_ids.hpp"
#include "distance/table.hpp"
#include "lowdim/nndp.hpp"

namespace lowdim {
namespace {

/// The fitted items that one new item has a distance to, in a unit of its own.
struct Anchors {
  Eigen::MatrixXd places;
  Eigen::ArrayXd distances;
  Eigen::ArrayXd weights;  ///< Summing to 1.
  double unit = 1;

  Eigen::ArrayXd lengths(const RowVector& place) const {
    Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(places.rows());
    for (Index c = 0; c < places.cols(); ++c)
      squares += (places.col(c).array() - place[c]).square();
    return squares.sqrt();
  }

  double stress(const RowVector& place) const {
    return (weights * (lengths(place) - distances).square()).sum();
  }

  /// Majorisation: each anchor proposes the point at its distance, in the direction of `place`.
  RowVector settle(RowVector place, const Context& context) const {
    const RowVector centre = weights.matrix().transpose().lazyProduct(places);
    for (int step = 0; step < 500; ++step) {
      context.poll();
      const Eigen::ArrayXd length = lengths(place);
      const Vector pulls = (length > 0).select(weights * distances / length, 0);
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

Anchors anchors_of(const NndpTableModel& model, const Table& table, Index row, double extent) {
  RowIds known;
  for (RowId item = 0; item < table.cols(); ++item) {
    const double distance = table.entry(row, item);
    require(!(distance < -kTableRounding * extent), "Negative values in data: the distance at (",
            row, ", ", item, ") is ", distance, "; mark unknown pairs with NaN.");
    if (model.weights[item] > 0 && !std::isnan(distance)) known.push_back(item);
  }
  require(!known.empty(), "Row ", row,
          " has no known distance to a fitted item, so it has no place.");
  const auto count = static_cast<Index>(known.size());
  Anchors anchors{Rows(model.places).gather(known), Eigen::ArrayXd(count), Eigen::ArrayXd(count)};
  for (Index at = 0; at < count; ++at) {
    anchors.distances[at] = table(row, known[at]);
    anchors.weights[at] = model.weights[known[at]];
  }
  if (model.sammon_floor > 0) {
    anchors.weights /= anchors.distances.max(model.sammon_floor) /
                       anchors.distances.max(model.sammon_floor).minCoeff();
  }
  anchors.weights /= anchors.weights.sum();
  anchors.unit = std::max(extent, anchors.distances.maxCoeff());
  anchors.places /= anchors.unit;
  anchors.distances /= anchors.unit;
  return anchors;
}

RowVector best_place(const Anchors& anchors, const Context& context) {
  RowIds order = all_rows(anchors.distances.size());
  // With few anchors a mirrored place may be a minimum too, so several starts are worth their cost.
  const Index n_starts =
      std::min<Index>(anchors.distances.size(), anchors.distances.size() < 256 ? 6 : 1);
  std::partial_sort(
      order.begin(), order.begin() + std::min<Index>(n_starts + 1, anchors.distances.size()),
      order.end(), [&](RowId a, RowId b) {
        return std::pair(anchors.distances[a], a) < std::pair(anchors.distances[b], b);
      });
  // An item at no distance from a fitted one is that item.
  if (anchors.distances[order[0]] == 0 && (order.size() == 1 || anchors.distances[order[1]] > 0)) {
    return anchors.places.row(order[0]);
  }
  RowVector best;
  for (Index start = 0; start < n_starts; ++start) {
    // Off the anchor, in a direction that differs from start to start.
    RowVector place = anchors.places.row(order[start]);
    place[start / 2 % place.size()] +=
        (start % 2 == 0 ? 0.1 : -0.1) * anchors.distances[order[start]];
    place = anchors.settle(place, context);
    if (start == 0 || anchors.stress(place) < 0.999 * anchors.stress(best)) best = place;
  }
  return best;
}

}  // namespace

Placement place_items(const NndpTableModel& model, const Rows& distances, const Context& context) {
  require(model.weights.size() == model.places.rows() && model.places.cols() > 0,
          "The model's weights do not match its places.");
  require(distances.cols() == model.places.rows(), "New items need a distance to each of the ",
          model.places.rows(), " fitted items, got ", distances.cols(), " columns.");
  const Table table(distances);
  double extent = 1e-307;
  for (Index item = 0; item < model.places.rows(); ++item) {
    if (model.weights[item] > 0)
      extent = std::max(extent, model.places.row(item).cwiseAbs().maxCoeff());
  }
  Placement placement{Matrix(table.rows(), model.places.cols())};
  Vector residuals(table.rows());
  Vector totals(table.rows());
  const auto place_rows = [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const Anchors anchors = anchors_of(model, table, row, extent);
      const RowVector place = best_place(anchors, context);
      placement.places.row(row) = place * anchors.unit;
      const double share = anchors.unit / std::sqrt(table.cols() * table.rows());
      residuals[row] = (anchors.lengths(place) - anchors.distances).matrix().norm() * share;
      totals[row] = anchors.distances.matrix().norm() * share;
    }
  };
  context.parallel_for(table.rows(), 8, place_rows, "placing items");
  require(placement.places.allFinite(),
          "A place on the map is beyond float64; scale the distances down.");
  if (totals.any()) placement.distance_error = residuals.stableNorm() / totals.stableNorm();
  return placement;
}

}  // namespace lowdim
