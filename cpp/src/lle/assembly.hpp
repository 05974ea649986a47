#pragma once

#include <functional>

#include "space/patch.hpp"

namespace lowdim::lle {

/// A symmetric block over a row's neighbours and, last, the row itself. It starts as zeros, and
/// its lower triangle is read.
using Block = Eigen::Map<Matrix>;

/// The sparse sum of the blocks that `fill(patch, row, block)` writes.
Adjacency assemble(const Rows& points, const Adjacency& graph,
                   const std::function<void(Patch&, Index, Block&)>& fill, const Context& context);

}  // namespace lowdim::lle
