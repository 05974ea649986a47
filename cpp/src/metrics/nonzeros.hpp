#pragma once

#include "lowdim/rows.hpp"

namespace lowdim {

struct Entry {
  std::int32_t column;
  double value;
};

/// The entries of a row that are not zero, by rising column.
inline void read_nonzeros(const Rows& rows, Index row, std::vector<Entry>& entries) {
  RowVector values(rows.cols());
  rows.read(row, values.data());
  entries.clear();
  for (std::int32_t column = 0; column < rows.cols(); ++column) {
    if (values[column] != 0) entries.push_back({column, values[column]});
  }
}

}  // namespace lowdim
