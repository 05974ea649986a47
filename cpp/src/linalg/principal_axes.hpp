#pragma once

#include "linalg/symmetric_eigen.hpp"
#include "lowdim/context.hpp"
#include "lowdim/rows.hpp"

namespace lowdim {

/// Some rows as (row - centre) * scale, about 1 long. The centre is a median, and far rows are
/// pulled in, so that they set neither it nor the axes.
struct BoundedSample {
  RowVector centre;
  double scale = 1;
  Matrix rows;
};

BoundedSample bounded_sample(const Rows& rows, const RowIds& ids);

/// The leading principal axes of centred rows (orthonormal columns), with the variance along each.
///
/// Exact for narrow rows. For wide ones they come from `passes` rounds of subspace iteration, so
/// the last axes are only close to principal. Axes without variance are left out, so there may be
/// fewer than `count`.
Eigenpairs principal_axes(const Matrix& centred, Index count, const Context& context,
                          int passes = 3);

/// All the principal axes of a centred map, with the sum of squares along each.
Eigenpairs axes_of_map(const Matrix& centred, const Context& context);

/// Centres a map and turns it to those axes, which it returns.
Eigenpairs turn_to_principal_axes(Matrix& places, const Context& context);

}  // namespace lowdim
