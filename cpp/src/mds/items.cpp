#include "mds/items.hpp"

#include <algorithm>
#include <cmath>

#include "base/magnitude.hpp"
#include "base/row_ids.hpp"
#include "distance/table.hpp"
#include "lowdim/metrics.hpp"

namespace lowdim::mds {

Items::Items(const Rows& rows, Metric metric, const Context& context)
    : ids_(all_rows(rows.rows())) {
  require(rows.rows() >= 2, "An ordination needs at least 2 items, got ", rows.rows(), ".");
  if (metric.is_precomputed()) {
    check_distance_table(rows, context);
    source_ = std::make_unique<TableDistances>(rows);
    if (Table(rows).is_contiguous()) table_ = rows;
  } else {
    source_ = make_distances(rows, metric, ids_, context);
  }
}

Items Items::fitted(const Rows& rows, Index count, Metric metric, const Context& context) {
  Items items;
  items.ids_ = all_rows(count);
  if (metric.is_precomputed()) return items;
  require(count > 0 && rows.rows() == count, "The model was fitted on ", count, " rows, got ",
          rows.rows(), ".");
  items.source_ = make_distances(rows, metric, items.ids_, context);
  return items;
}

DistanceSource::Block Items::block(Index first, Index count) const {
  return source_->block(
      part_of(ids_, first, std::min(size(), first + (count > 0 ? count : block_rows()))));
}

double Items::extent(const Context& context) const {
  double largest = 0;
  for (Index top = 0; top < size() && largest == 0; top += 8) {
    const DistanceSource::Block some = block(top, 8);
    const auto largest_in = [&](Index left, Index) {
      const Matrix tile = source_->between(some, block(left));
      return tile.array().isNaN().select(0, tile).maxCoeff();
    };
    largest = largest_of(size(), block_rows(), largest_in, context);
    // Among rows, whatever is at no distance from one item is at none from the others.
    if (!dynamic_cast<const TableDistances*>(source_.get())) break;
  }
  require(largest > 0, "All known distances are zero: all rows are equal.");
  const double given = largest / source_->factor();
  require(given > 1e-140 && given < 1e140, "Distances of about ", given,
          " are too near the limits of float64; scale them to between 1e-140 and 1e140.");
  return 1 / unit_factor(largest);
}

Matrix Items::distances_from(const Rows& others, const Context& context) const {
  if (!source_) {
    require(others.cols() == size(), "New items need a distance to each of the ", size(),
            " fitted items, got ", others.cols(), " columns.");
    return others.block(0, others.rows());
  }
  const RowIds positions = all_rows(others.rows());
  const DistanceSource::Block given = source_->block_of(others, positions);
  Matrix distances(others.rows(), size());
  for (Index left = 0; left < size(); left += block_rows()) {
    context.poll();
    const Matrix tile = source_->between(given, block(left));
    distances.middleCols(left, tile.cols()) = tile * (1 / source_->factor());
  }
  require(distances.allFinite(), "A row is too far from the fitted ones; scale it down.");
  return distances;
}

RowVector turn_to_farthest(Matrix& map) {
  RowVector signs(map.cols());
  for (Index axis = 0; axis < map.cols(); ++axis) {
    signs[axis] = map.col(axis).maxCoeff() >= -map.col(axis).minCoeff() ? 1 : -1;
    map.col(axis) *= signs[axis];
  }
  return signs;
}

}  // namespace lowdim::mds
