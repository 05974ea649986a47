#include "nndp/scaling.hpp"

#include <algorithm>
#include <cmath>

#include "base/require.hpp"
#include "linalg/product.hpp"

namespace lowdim::nndp {

double shorten(RowVector& row, double unit, double reach) {
  if ((row * (1 / unit)).squaredNorm() <= reach * reach) {
    row *= 1 / unit;
    return 0;
  }
  const double length = row.stableNorm();
  require(std::isfinite(length), "A row lies farther out than float64 can hold; scale it down.");
  row = row / length * reach;
  return std::max(0.0, length - reach * unit);
}

void lengthen(Eigen::Ref<RowVector> row, double excess) {
  if (excess == 0) return;
  const double length = row.stableNorm();
  if (length == 0) {
    row[0] = excess;
  } else {
    row += row / length * excess;
  }
}

InputScaler::InputScaler(const NndpModel& model, const Rows& rows) : model_(model), rows_(rows) {
  require(rows.cols() == model.offset.size(), "The model was fitted on ", model.offset.size(),
          " columns, and the rows have ", rows.cols(), ".");
  if (!rows.is_sparse() || rows.cols() <= kVeryWide || model.basis.size() == 0) return;
  origin_square_ = (model.offset / model.unit).squaredNorm();
  if (origin_square_ > 1e8) return;
  origin_.setZero(model.basis.cols());
  for (Index c = 0; c < rows.cols(); ++c) {
    if (model.offset[c] == 0) continue;
    origin_ -= model.offset[c] / model.unit * model.basis.row(c).cast<double>();
  }
}

Index InputScaler::chunk() const {
  return origin_.size() > 0 ? 132 : std::clamp<Index>((Index{1} << 21) / rows_.cols(), 1, 132);
}

double InputScaler::to_units(RowVector& row) const {
  row -= model_.offset;
  return shorten(row, model_.unit, model_.reach);
}

bool InputScaler::scale_sparse(RowId row, Index at, Scaled& scaled,
                               std::vector<Rows::Entry>& entries) const {
  rows_.read_nonzeros(row, entries);
  RowVector inputs = origin_;
  double square = origin_square_;
  for (const Rows::Entry& entry : entries) {
    const double value = entry.value / model_.unit;
    square += value * (value - 2 * model_.offset[entry.column] / model_.unit);
    inputs += value * model_.basis.row(entry.column).cast<double>();
  }
  if (!(square <= model_.reach * model_.reach)) return false;
  scaled.inputs.row(at) = inputs.cast<float>();
  scaled.remainders[at] = static_cast<float>(std::max(0.0, square - inputs.squaredNorm()));
  return true;
}

double InputScaler::scale_row(RowId row, RowVector& buffer, float* out) const {
  const auto& neural = kernels::active<kernels::Neural>();
  const double* offset = model_.offset.data();
  if (const float* floats = rows_.float_row(row)) {
    return neural.scale_floats({rows_.cols(), floats, offset, 1 / model_.unit, out});
  }
  const double* doubles = rows_.double_row(row);
  if (!doubles) rows_.read(row, buffer.data());
  return neural.scale_doubles(
      {rows_.cols(), doubles ? doubles : buffer.data(), offset, 1 / model_.unit, out});
}

InputScaler::Scaled InputScaler::scale(const RowId* ids, Index count, bool keep_points) const {
  Scaled scaled;
  scaled.excess.setZero(count);
  if (origin_.size() > 0 && !keep_points) {
    scaled.inputs.resize(count, origin_.size());
    scaled.remainders.resize(count);
    std::vector<Rows::Entry> entries;
    for (Index at = 0; at < count; ++at) {
      if (scale_sparse(ids[at], at, scaled, entries)) continue;
      const Scaled far = scale(ids + at, 1, true);
      scaled.inputs.row(at) = far.inputs;
      scaled.remainders[at] = far.remainders[0];
      scaled.excess[at] = far.excess[0];
    }
    return scaled;
  }
  MatrixF points(count, rows_.cols());
  VectorF squares(count);
  RowVector row(rows_.cols());
  for (Index at = 0; at < count; ++at) {
    double square = scale_row(ids[at], row, points.row(at).data());
    if (!(square <= model_.reach * model_.reach)) {
      rows_.read(ids[at], row.data());
      scaled.excess[at] = to_units(row);
      points.row(at) = row.cast<float>();
      square = row.squaredNorm();
    }
    squares[at] = static_cast<float>(square);
  }
  if (model_.basis.size() == 0) {
    if (model_.network == NndpNetwork::paper) points.array() += input_shift(model_.network);
    scaled.inputs = std::move(points);
    return scaled;
  }
  scaled.inputs = product(points, model_.basis);
  scaled.remainders = (squares - scaled.inputs.rowwise().squaredNorm()).cwiseMax(0);
  if (keep_points) scaled.points = std::move(points);
  return scaled;
}

Examples InputScaler::examples(const WeightedRows& selection, Targets targets,
                               const Context& context, Vector* excess) const {
  const Index count = selection.size();
  const bool has_basis = model_.basis.size() > 0;
  const bool exact = has_basis && targets == Targets::rows;
  Examples examples{MatrixF(count, has_basis ? model_.basis.cols() : rows_.cols()),
                    selection.weights.cast<float>(),
                    {}};
  RowDistances whole{MatrixF(exact ? count : 0, rows_.cols())};
  InputDistances projected{VectorF(has_basis ? count : 0)};
  if (excess) excess->resize(count);
  const auto scale_chunk = [&](Index begin, Index end) {
    const Scaled scaled = scale(selection.ids.data() + begin, end - begin, exact);
    examples.inputs.middleRows(begin, end - begin) = scaled.inputs;
    if (excess) excess->segment(begin, end - begin) = scaled.excess;
    if (exact) whole.rows.middleRows(begin, end - begin) = scaled.points;
    if (has_basis) projected.remainders.segment(begin, end - begin) = scaled.remainders;
  };
  context.parallel_for(count, chunk(), scale_chunk);
  if (exact) {
    examples.targets = std::move(whole);
  } else {
    examples.targets = std::move(projected);
  }
  return examples;
}

}  // namespace lowdim::nndp
