#include "extend/round_trip.hpp"

#include <algorithm>

#include "base/require.hpp"

namespace lowdim {

Matrix scored_rows(const Rows& rows) {
  const Index step =
      std::max<Index>(1, std::min(rows.rows() * rows.cols() >> 23, rows.rows() / 100));
  RowIds ids;
  for (Index row = 0; row < rows.rows(); row += step) ids.push_back(static_cast<RowId>(row));
  require(!ids.empty(), "There are no rows to score.");
  return rows.gather(ids);
}

double round_trip_score(const Matrix& rows, const Matrix& rebuilt) {
  Matrix steps = rows.rowwise() - rows.row(0);
  const double size = steps.cwiseAbs().maxCoeff();
  require(size > 0, "All rows of X are equal, so they have no spread to score against.");
  steps /= size;
  steps.rowwise() -= RowVector(steps.colwise().mean());
  return -((rebuilt - rows) / size).norm() / steps.norm();
}

}  // namespace lowdim
