#pragma once

#include "lowdim/types.hpp"

inline lowdim::Matrix distance_table_of(const lowdim::Matrix& rows) {
  lowdim::Matrix table(rows.rows(), rows.rows());
  for (lowdim::Index a = 0; a < rows.rows(); ++a) {
    for (lowdim::Index b = 0; b < rows.rows(); ++b)
      table(a, b) = (rows.row(a) - rows.row(b)).norm();
  }
  return table;
}
