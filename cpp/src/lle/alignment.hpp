#pragma once

#include "base/adjacency.hpp"
#include "lowdim/spectral.hpp"

namespace lowdim::lle {

/// The matrix M of a method that puts several constraints on each patch. The map minimises y^T M y.
/// For `LleMethod::affine` it is (I - W)^T (I - W) plus the matrix of LTSA, with each patch
/// weighted by its flatness.
Adjacency alignment_matrix(const Rows& points, const Adjacency& graph, LleMethod method,
                           Index dimension, double reg, const Context& context);

}  // namespace lowdim::lle
