#include "distance/pair_keys.hpp"

#include <utility>

#include "base/magnitude.hpp"
#include "distance/metric.hpp"
#include "kernels/dispatch.hpp"

namespace lowdim {

MeasuredRows::MeasuredRows(const Rows& rows, Metric metric, const Context& context)
    : metric(metric), stored(rows), view(metric.view(rows)) {
  const Metric::Definition& definition = metric.definition();
  if (!definition.has_square_key() || !definition.view || rows.is_sparse()) return;
  scales.resize(size());
  shifts.resize(size());
  context.parallel_for(size(), rows_per_chunk(rows.cols()), [&](Index begin, Index end) {
    RowVector values(rows.cols());
    for (Index row = begin; row < end; ++row) {
      rows.read(row, values.data());
      const double first = values[0];
      const double mean = definition.is_centred() ? first + (values.array() - first).mean() : 0;
      values.array() -= mean;
      const double length = values.norm();
      const bool in_range = length > 1e-140 && length < 1e140 && std::abs(mean) < 1e3 * length;
      scales[row] = in_range ? 1 / length : 0;
      shifts[row] = in_range ? mean / length : 0;
    }
  });
}

PairKeys::PairKeys(const MeasuredRows& queries, const MeasuredRows& points, double factor)
    : kernels_(kernels::active<kernels::Search>()),
      queries_(queries),
      points_(points),
      factor_(factor),
      scaled_(queries.scales.size() > 0 && points.scales.size() > 0),
      query_rows_(scaled_ ? queries.stored : queries.view),
      point_rows_(scaled_ ? points.stored : points.view) {}

const double* PairKeys::Buffer::row(const Rows& rows, RowId wanted) {
  if (const double* own = rows.double_row(wanted)) return own;
  values.resize(rows.cols());
  if (std::exchange(id, wanted) != wanted) rows.read(wanted, values.data());
  return values.data();
}

kernels::RowScales PairKeys::scales_of(RowId query, RowId point) const {
  if (!scaled_) return {factor_, factor_, 0};
  return {factor_ * queries_.scales[query], factor_ * points_.scales[point],
          factor_ * (queries_.shifts[query] - points_.shifts[point])};
}

void PairKeys::of_many(const RowIds& queries, RowId point, double* keys) {
  const auto count = static_cast<Index>(queries.size());
  const float* row = point_rows_.float_row(point);
  if (!row || !query_rows_.float_row(0) || scaled_ || factor_ <= 0x1p-100 || factor_ >= 0x1p100 ||
      !points_.metric.definition().has_square_key()) {
    for (Index at = 0; at < count; ++at) keys[at] = (*this)(queries[at], point);
    return;
  }
  floats_.clear();
  for (const RowId query : queries) floats_.push_back(query_rows_.float_row(query));
  kernels_.float_distances(floats_.data(), count, row, point_rows_.cols(), keys);
  for (Index at = 0; at < count; ++at) keys[at] *= factor_ * factor_;
}

double PairKeys::operator()(RowId query, RowId point) {
  const Index width = point_rows_.cols();
  const kernels::RowScales scales = scales_of(query, point);
  if (scales.a == 0 || scales.b == 0) {
    const Matrix a = queries_.view.block(query, query + 1);
    const Matrix b = points_.view.block(point, point + 1);
    return kernels_.double_distance(a.data(), b.data(), width, {factor_, factor_, 0});
  }
  const Metric::Definition& metric = points_.metric.definition();
  const float* a = query_rows_.float_row(query);
  if (const float* b = point_rows_.float_row(point); a && b) {
    return metric.has_square_key() ? kernels_.float_distance(a, b, width, scales)
                                   : metric.kernels().floats(a, b, width);
  }
  const double* x = query_.row(query_rows_, query);
  const double* y = point_.row(point_rows_, point);
  return metric.has_square_key() ? kernels_.double_distance(x, y, width, scales)
                                 : metric.kernels().doubles(x, y, width);
}

void MeasuredRows::prefetch(RowId row) const {
  const void* start = stored.stored_row(row);
  if (!start) return;
  // The processor's own prefetching takes over in a longer row.
  const Index bytes = std::min<Index>(stored.row_bytes(), 4096);
  for (Index at = 0; at < bytes + 63; at += 64) {
    __builtin_prefetch(static_cast<const char*>(start) + std::min(at, bytes - 1));
  }
}

}  // namespace lowdim
