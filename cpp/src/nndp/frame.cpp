#include "nndp/frame.hpp"

#include <algorithm>
#include <cmath>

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

Framer::Framer(const NndpModel& model, const Rows& rows) : model_(model), rows_(rows) {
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

Index Framer::chunk() const {
  return origin_.size() > 0 ? 132 : std::clamp<Index>((Index{1} << 21) / rows_.cols(), 1, 132);
}

double Framer::to_units(RowVector& row) const {
  row -= model_.offset;
  return shorten(row, model_.unit, model_.reach);
}

bool Framer::frame_sparse(RowId row, Index at, Framed& framed,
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
  framed.inputs.row(at) = inputs.cast<float>();
  framed.remainders[at] = static_cast<float>(std::max(0.0, square - inputs.squaredNorm()));
  return true;
}

double Framer::scale_row(RowId row, RowVector& buffer, float* out) const {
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

Framer::Framed Framer::frame(const RowId* ids, Index count, bool keep_points) const {
  Framed framed;
  framed.excess.setZero(count);
  if (origin_.size() > 0 && !keep_points) {
    framed.inputs.resize(count, origin_.size());
    framed.remainders.resize(count);
    std::vector<Rows::Entry> entries;
    for (Index at = 0; at < count; ++at) {
      if (frame_sparse(ids[at], at, framed, entries)) continue;
      const Framed far = frame(ids + at, 1, true);
      framed.inputs.row(at) = far.inputs;
      framed.remainders[at] = far.remainders[0];
      framed.excess[at] = far.excess[0];
    }
    return framed;
  }
  MatrixF points(count, rows_.cols());
  VectorF squares(count);
  RowVector row(rows_.cols());
  for (Index at = 0; at < count; ++at) {
    double square = scale_row(ids[at], row, points.row(at).data());
    if (!(square <= model_.reach * model_.reach)) {
      rows_.read(ids[at], row.data());
      framed.excess[at] = to_units(row);
      points.row(at) = row.cast<float>();
      square = row.squaredNorm();
    }
    squares[at] = static_cast<float>(square);
  }
  if (model_.basis.size() == 0) {
    if (model_.network == NndpNetwork::paper) points.array() += input_shift(model_.network);
    framed.inputs = std::move(points);
    return framed;
  }
  framed.inputs = product(points, model_.basis);
  framed.remainders = (squares - framed.inputs.rowwise().squaredNorm()).cwiseMax(0);
  if (keep_points) framed.points = std::move(points);
  return framed;
}

Examples Framer::examples(const Selection& selection, bool exact, const Context& context) const {
  const Index count = selection.size();
  const bool has_basis = model_.basis.size() > 0;
  exact = exact && has_basis;
  Examples examples;
  examples.weights = selection.weights.cast<float>();
  examples.inputs.resize(count, has_basis ? model_.basis.cols() : rows_.cols());
  if (exact) examples.points.resize(count, rows_.cols());
  if (has_basis && !exact) examples.remainders.resize(count);
  examples.excess.resize(count);
  const auto frame_chunk = [&](Index begin, Index end) {
    const Framed framed = frame(selection.ids.data() + begin, end - begin, exact);
    examples.inputs.middleRows(begin, end - begin) = framed.inputs;
    examples.excess.segment(begin, end - begin) = framed.excess;
    if (exact) examples.points.middleRows(begin, end - begin) = framed.points;
    if (has_basis && !exact) examples.remainders.segment(begin, end - begin) = framed.remainders;
  };
  context.parallel_for(count, chunk(), frame_chunk);
  return examples;
}

}  // namespace lowdim::nndp
