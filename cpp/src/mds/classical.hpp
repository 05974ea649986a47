#pragma once

#include "loss/pair_loss.hpp"

namespace lowdim {

/// Classical scaling of the targets, through at most `n_landmarks` of the items. Unknown distances
/// are filled in with shortest paths; if there is none between two items, that is an error.
MatrixF classical_start(const ItemPairs& pairs, Index n_components, Index n_landmarks,
                        const Context& context);

}  // namespace lowdim
