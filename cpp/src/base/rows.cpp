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

/// Plain loops: the sum must not depend on how the values are aligned. Dividing by the largest
/// first keeps the squares in range.
template <class Values>
void to_unit_length(Index count, const Values& value) {
  double largest = 0;
  for (Index at = 0; at < count; ++at) largest = std::max(largest, std::abs(value(at)));
  if (largest == 0) return;
  double squares = 0;
  for (Index at = 0; at < count; ++at) value(at) /= largest;
  for (Index at = 0; at < count; ++at) squares += value(at) * value(at);
  const double factor = 1 / std::sqrt(squares);
  for (Index at = 0; at < count; ++at) value(at) *= factor;
}

/// Measured from the first value, so that a constant row becomes exactly zero.
void subtract_mean(double* values, Index count) {
  const double first = values[0] / 4;  // Quarters, so that no difference overflows.
  double mean = 0;
  for (Index at = 0; at < count; ++at) {
    values[at] = values[at] / 4 - first;
    mean += values[at] / static_cast<double>(count);
  }
  for (Index at = 0; at < count; ++at) values[at] -= mean;
}

/// Sorts the entries, and adds up those of one column.
void merge_columns(std::vector<Rows::Entry>& entries) {
  const auto before = [](const Rows::Entry& a, const Rows::Entry& b) {
    return a.column < b.column;
  };
  if (!std::is_sorted(entries.begin(), entries.end(), before)) {
    std::stable_sort(entries.begin(), entries.end(), before);
  }
  std::size_t kept = 0;
  for (const Rows::Entry& entry : entries) {
    if (kept > 0 && entries[kept - 1].column == entry.column) {
      entries[kept - 1].value += entry.value;
    } else {
      entries[kept++] = entry;
    }
  }
  entries.resize(kept);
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

Rows Rows::read_as(Reading reading) const {
  Rows view = *this;
  view.reading_ = reading;
  return view;
}

Rows Rows::unit_length() const { return read_as(Reading::unit_length); }
Rows Rows::standardized() const { return read_as(Reading::standardized); }
Rows Rows::presence() const { return read_as(Reading::presence); }

Rows Rows::subset(const RowIds& ids) const {
  Rows view = *this;
  view.ids_ = ids.data();
  view.rows_ = static_cast<Index>(ids.size());
  if (ids_ || first_ != 0) {
    RowIds sources = ids;
    for (RowId& id : sources) id = static_cast<RowId>(source_row(id));
    view.own_ids_ = std::make_shared<const RowIds>(std::move(sources));
    view.ids_ = view.own_ids_->data();
    view.first_ = 0;
  }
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
  if (reading_ == Reading::presence) {
    for (Index c = 0; c < cols_; ++c) out[c] = out[c] != 0 ? 1 : 0;
  } else if (reading_ != Reading::stored) {
    if (reading_ == Reading::standardized) subtract_mean(out, cols_);
    to_unit_length(cols_, [&](Index c) -> double& { return out[c]; });
  }
}

void Rows::read_nonzeros(Index row, std::vector<Rows::Entry>& entries) const {
  if (reading_ == Reading::standardized) {
    const Matrix dense = block(row, row + 1);
    return Rows(dense).read_nonzeros(0, entries);
  }
  row = source_row(row);
  const Index begin = offsets_ ? offsets_[row] : row * cols_;
  const Index end = offsets_ ? offsets_[row + 1] : begin + cols_;
  entries.clear();
  for (Index at = begin; at < end; ++at) {
    const double value = floats_ ? floats_[at] : doubles_[at];
    const auto column = offsets_ ? columns_[at] : static_cast<std::int32_t>(at - begin);
    if (value != 0) entries.push_back({column, value});
  }
  if (offsets_) merge_columns(entries);
  if (reading_ == Reading::presence) {
    for (Rows::Entry& entry : entries) entry.value = entry.value != 0 ? 1 : 0;
  } else if (reading_ == Reading::unit_length) {
    to_unit_length(static_cast<Index>(entries.size()),
                   [&](Index at) -> double& { return entries[at].value; });
  }
  const auto is_zero = [](const Rows::Entry& entry) { return entry.value == 0; };
  entries.erase(std::remove_if(entries.begin(), entries.end(), is_zero), entries.end());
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
