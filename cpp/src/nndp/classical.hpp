#pragma once

#include "nndp/examples.hpp"

namespace lowdim::nndp {

/// Classical scaling of a table's examples, through landmarks if there are many. Unknown distances
/// are filled in with shortest paths; if there is none between two items, that is an error.
MatrixF classical_scaling(const Examples& examples, Index n_components, bool has_unknown,
                          const Context& context);

}  // namespace lowdim::nndp
