#pragma once

#include "lowdim/nndp.hpp"

namespace lowdim::nndp {

/// Rows after step 3 of a model.
struct Necks {
  Matrix values;
  Vector excess;  ///< What step 1 took off each row.
};

Necks encode(const NndpModel& model, const Rows& rows, const Context& context);

/// Step 4.
Matrix to_places(const NndpModel& model, Necks necks, const Context& context);

}  // namespace lowdim::nndp
