#pragma once

#include <memory>

#include "base/row_ids.hpp"
#include "lowdim/rows.hpp"

namespace lowdim {

/// Rows that keep alive what they own.
class Points {
 public:
  Points() = default;

  /// A view, which `rows` must outlive.
  explicit Points(const Rows& rows) : rows_(rows) {}

  explicit Points(Matrix values)
      : values_(std::make_shared<const Matrix>(std::move(values))), rows_(*values_) {}

  Points select(RowIds ids) const {
    Points part = *this;
    part.ids_ = std::make_shared<const RowIds>(std::move(ids));
    part.rows_ = rows_.subset(*part.ids_);
    part.origins_ =
        origins_ ? std::make_shared<const RowIds>(picked(*origins_, *part.ids_)) : part.ids_;
    return part;
  }

  /// Where the points stood before any `select`; in a table of distances, their columns.
  RowIds origins() const { return origins_ ? *origins_ : all_rows(size()); }

  operator const Rows&() const { return rows_; }
  const Rows& rows() const { return rows_; }
  Index size() const { return rows_.rows(); }
  Index cols() const { return rows_.cols(); }

 private:
  std::shared_ptr<const Matrix> values_;
  std::shared_ptr<const RowIds> ids_;
  std::shared_ptr<const RowIds> origins_;
  Rows rows_;
};

}  // namespace lowdim
