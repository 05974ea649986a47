#include "lowdim/rows.hpp"

#include <algorithm>
#include <limits>

#include "base/require.hpp"

namespace lowdim {
namespace {

void require_size(Index rows, Index cols) {
  constexpr Index limit = std::numeric_limits<RowId>::max();
  require(rows >= 0 && cols >= 0 && rows <= limit && cols <= limit, "The input has ", rows,
          " rows and ", cols, " columns; the limit for each is ", limit, ".");
}

}  // namespace

Rows::Rows(const float* values, Index rows, Index cols)
    : floats_(values), rows_(rows), cols_(cols) {
  require_size(rows, cols);
}

Rows::Rows(const double* values, Index rows, Index cols)
    : doubles_(values), rows_(rows), cols_(cols) {
  require_size(rows, cols);
}

Rows Rows::sparse(const std::int64_t* offsets, const std::int32_t* columns) const {
  Rows view = *this;
  view.offsets_ = offsets;
  view.columns_ = columns;
  return view;
}

Rows Rows::unit_length() const {
  Rows view = *this;
  view.unit_length_ = true;
  return view;
}

Rows Rows::subset(const RowIds& ids) const {
  require(!ids_ && first_ == 0, "A subset is taken from all the rows, not from a part of them.");
  Rows view = *this;
  view.ids_ = ids.data();
  view.rows_ = static_cast<Index>(ids.size());
  return view;
}

Rows Rows::slice(Index begin, Index end) const {
  Rows view = *this;
  view.first_ += begin;
  view.rows_ = end - begin;
  return view;
}

void Rows::read(Index row, double* out) const {
  row = source_row(row);
  if (offsets_) {
    std::fill_n(out, cols_, 0.0);
    for (Index at = offsets_[row]; at < offsets_[row + 1]; ++at) {
      out[columns_[at]] += floats_ ? floats_[at] : doubles_[at];
    }
  } else if (floats_) {
    std::copy_n(floats_ + row * cols_, cols_, out);
  } else {
    std::copy_n(doubles_ + row * cols_, cols_, out);
  }
  if (unit_length_) {
    // Plain loops: the sum must not depend on how `out` is aligned. Dividing by the largest value
    // first keeps the squares in range.
    double largest = 0;
    for (Index c = 0; c < cols_; ++c) largest = std::max(largest, std::abs(out[c]));
    if (largest == 0) return;
    double squares = 0;
    for (Index c = 0; c < cols_; ++c) out[c] /= largest;
    for (Index c = 0; c < cols_; ++c) squares += out[c] * out[c];
    const double factor = 1 / std::sqrt(squares);
    for (Index c = 0; c < cols_; ++c) out[c] *= factor;
  }
}

Matrix Rows::block(Index begin, Index end) const {
  Matrix out(end - begin, cols_);
  for (Index row = begin; row < end; ++row) read(row, out.row(row - begin).data());
  return out;
}

Matrix Rows::gather(const RowIds& ids) const {
  Matrix out(static_cast<Index>(ids.size()), cols_);
  for (Index at = 0; at < out.rows(); ++at) read(ids[at], out.row(at).data());
  return out;
}

}  // namespace lowdim
