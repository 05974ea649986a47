// New items on a non-metric map: the fitted curve turns their dissimilarities into distances.

#include <algorithm>
#include <cmath>

#include "distance/table.hpp"
#include "loss/monotone_stress.hpp"
#include "mds/items.hpp"
#include "mds/plan.hpp"

namespace lowdim {
namespace mds {
namespace {

/// Below this share of the map, a dissimilarity is rounding.
constexpr double kSameItem = 1e-12;

/// The least and the greatest distance that suit a dissimilarity. Between the knots the curve is
/// straight, and beyond them it is proportional.
std::pair<double, double> suitable(const Matrix& curve, const Vector& knots, double given) {
  const Index at = std::lower_bound(knots.begin(), knots.end(), given) - knots.begin();
  if (at < knots.size() && knots[at] == given) return {curve(at, 1), curve(at, 2)};
  double distance = 0;
  if (at == 0) {
    distance = curve(0, 1) * (given / knots[0]);
  } else if (at == knots.size()) {
    distance = knots[at - 1] > 0 ? curve(at - 1, 2) * (given / knots[at - 1]) : given;
  } else {
    const double share = (given - knots[at - 1]) / (knots[at] - knots[at - 1]);
    distance = curve(at - 1, 2) + share * (curve(at, 1) - curve(at - 1, 2));
  }
  return {distance, distance};
}

}  // namespace
}  // namespace mds

NonMetricPlacement place_items(const NonMetricModel& model, const Rows& fitted, const Rows& rows,
                               const Context& context) {
  const Matrix& map = model.embedding;
  require(map.size() > 0 && model.curve.rows() > 0 && model.curve.cols() == 3,
          "The model's places and curve do not fit together.");
  require(model.metric.is_precomputed() || rows.cols() == fitted.cols(), "The model was fitted on ",
          fitted.cols(), " columns, and the rows have ", rows.cols(), ".");
  const auto items = mds::Items::fitted(fitted, map.rows(), model.metric, context);
  const Vector knots = model.curve.col(0);
  const Vector weights = Vector::Ones(map.rows());
  const double extent = std::max(map.cwiseAbs().maxCoeff(), 1e-307);
  Matrix places(rows.rows(), map.cols());
  Vector residuals(rows.rows());
  Vector totals(rows.rows());
  const auto place_rows = [&](Index begin, Index end) {
    const Matrix given = items.distances_from(rows.slice(begin, end), context);
    RowVector low(map.rows());
    RowVector high(map.rows());
    for (Index row = begin; row < end; ++row) {
      Index same = -1;
      for (Index item = map.rows() - 1; item >= 0; --item) {
        const double value = given(row - begin, item);
        require(!(value < -kTableRounding * extent), "Negative values in data: the distance at (",
                row, ", ", item, ") is ", value, "; mark unknown pairs with NaN.");
        if (value <= mds::kSameItem * extent && (same < 0 || value <= given(row - begin, same)))
          same = item;
        if (value > 0) {
          std::tie(low[item], high[item]) =
              mds::suitable(model.curve, knots, without_rounding(value));
          require(std::isfinite(high[item]), "Row ", row, " is too far from the fitted items.");
        } else {
          low[item] = high[item] = value <= 0 ? 0 : NAN;
        }
      }
      // An item at no distance from a fitted one is that item.
      places.row(row) = same >= 0 ? RowVector(map.row(same))
                                  : place_within({map, weights}, {low, high, row, extent},
                                                 mds::kNewItems, context);
      const Eigen::ArrayXd lengths = ((map.rowwise() - places.row(row)) / extent).rowwise().norm();
      const Eigen::ArrayXd targets =
          lengths.max(low.transpose().array() / extent).min(high.transpose().array() / extent);
      const auto unknown = low.transpose().array().isNaN();
      residuals[row] = unknown.select(0, lengths - targets).matrix().norm();
      totals[row] = unknown.select(0, lengths).matrix().norm();
    }
  };
  context.parallel_for(rows.rows(), 32, place_rows, "placing items");
  require(places.allFinite(), "A row is too far from the fitted ones; scale it down.");
  return {std::move(places), totals.any() ? residuals.stableNorm() / totals.stableNorm() : 0};
}

}  // namespace lowdim
