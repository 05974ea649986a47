#pragma once

#include "linalg/symmetric_eigen.hpp"
#include "lowdim/context.hpp"

namespace lowdim {

/// The leading principal axes of centred rows (orthonormal columns), with the variance along each.
///
/// Exact for narrow rows. For wide ones they come from `passes` rounds of subspace iteration, so
/// the last axes are only close to principal. Axes without variance are left out, so there may be
/// fewer than `count`.
Eigenpairs principal_axes(const Matrix& centred, Index count, const Context& context,
                          int passes = 3);

}  // namespace lowdim
