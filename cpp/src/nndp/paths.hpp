#pragma once

#include "base/weighted_rows.hpp"
#include "lowdim/geodesic.hpp"
#include "quality/agreement.hpp"

namespace lowdim::nndp {

/// Geodesic distances, through the neighbour graph of the selected rows.
class Paths {
 public:
  /// The distances among some of those rows, in multiples of `unit`; NaN between parts of the
  /// graph.
  struct Among {
    WeightedRows rows;
    MatrixF table;
    double unit = 1;

    /// Eq. 9 and 10 for a map of all rows, on those at `positions` of `rows`.
    Agreement agreement(const Matrix& map, const RowIds& positions, const Context& context) const;
  };

  Paths(const Rows& rows, const WeightedRows& selection, Index n_neighbors, const Context& context);

  Index size() const { return nodes_.size(); }
  Index n_parts() const { return geodesics_.n_parts(); }

  /// For at most `count` rows, drawn at random.
  Among among(Index count, Random random, const Context& context) const;

 private:
  WeightedRows nodes_;
  Geodesics geodesics_;
};

/// A first map of a table from `Paths`: classical scaling of each part, laid side by side. The
/// table's entries between parts become the distances on that map, which keeps the parts there.
MatrixF unrolled(MatrixF& table, Index n_components, Index n_landmarks, const Context& context);

}  // namespace lowdim::nndp
