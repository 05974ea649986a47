#pragma once

#include "knn_graph/points.hpp"
#include "lowdim/context.hpp"

namespace lowdim::lle {

/// The recall of a quick map of a sample of the points, made from the paths through its graph. It
/// is 0 if no connected part of the sample is large enough to tell.
double trial_recall(const Points& points, Index dimension, const Context& context);

}  // namespace lowdim::lle
