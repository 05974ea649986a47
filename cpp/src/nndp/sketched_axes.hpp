#pragma once

#include "lowdim/nndp.hpp"

namespace lowdim::nndp {

/// Leading axes of the very wide rows `ids`, which are never made dense together: the principal
/// scores U of the columns hashed into fewer, and then the orthonormalised columns of X^T U.
/// The model gives the rows' offset, unit and reach.
Matrix sketched_axes(const Rows& rows, RowIds ids, const NndpModel& model, Index count,
                     const Context& context);

}  // namespace lowdim::nndp
