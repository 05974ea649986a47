#include "distance/rough_keys.hpp"

#include "distance/metric.hpp"
#include "kernels/dispatch.hpp"

namespace lowdim {
namespace {

/// The rounding of a row would show in a key below this share of its squared length.
constexpr float kLeastRoughShare = 1e-4f;

}  // namespace

RoughKeys::RoughKeys(const MeasuredRows& queries, const MeasuredRows& points, double factor)
    : kernels_(kernels::active<kernels::Search>()),
      queries_(queries),
      points_(points),
      factor_(factor),
      exact_(queries, points, factor),
      point_(points.stored.cols()) {}

kernels::ScaledRow RoughKeys::scaled_row(const MeasuredRows& rows, RowId id, float* room) const {
  const bool is_scaled = rows.scales.size() > 0;
  const double scale = factor_ * (is_scaled ? rows.scales[id] : 1);
  if (!(scale > 1e-12 && scale < 1e12)) return {};
  const Rows& source = is_scaled ? rows.stored : rows.view;
  const float* values = source.float_row(id);
  if (!values) source.read(id, room);
  return {values ? values : room, static_cast<float>(scale),
          is_scaled ? static_cast<float>(factor_ * rows.shifts[id]) : 0};
}

void RoughKeys::ask(IdRange queries) {
  asking_ = queries.first;
  if (!points_.metric.definition().has_square_key() || point_.size() < kernels::kLeastRoughWidth)
    return;
  rows_ = aligned_array<float>(queries.size() * point_.size());
  least_keys_.resize(queries.size());
  for (Index at = 0; at < queries.size(); ++at) {
    const kernels::ScaledRow row = scaled_row(queries_, queries[at], point_.data());
    if (at + 1 < queries.size()) queries_.prefetch(queries[at + 1]);
    Eigen::Map<Eigen::VectorXf> own(&rows_[at * point_.size()], point_.size());
    if (row.scale == 0) {
      own.setConstant(HUGE_VALF);
    } else {
      own = row.scale * Eigen::ArrayXf::Map(row.values, point_.size()) - row.shift;
    }
    least_keys_[at] = kLeastRoughShare * own.squaredNorm() + 1e-25f;
  }
}

void RoughKeys::of_many(IdRange positions, RowId point, double* keys) {
  const kernels::ScaledRow row =
      rows_ ? scaled_row(points_, point, point_.data()) : kernels::ScaledRow{};
  if (row.scale > 0) {
    kernels_.rough_distances(rows_.get(), positions.first, positions.size(), row, point_.size(),
                             keys);
  }
  for (Index at = 0; at < positions.size(); ++at) {
    if (!(row.scale > 0 && keys[at] > least_keys_[positions[at]] && keys[at] < 1e30))
      keys[at] = exact_(asking_[positions[at]], point);
  }
}

}  // namespace lowdim
