#pragma once

#include "base/weighted_rows.hpp"
#include "lowdim/context.hpp"
#include "lowdim/rows.hpp"

namespace lowdim::nndp {

/// The rows of positive weight.
WeightedRows weighted_rows(Index n_rows, const Vector& sample_weight);

/// The same, but if at most `most` are distinct, they are sorted and their copies merged. Their fit
/// then depends neither on their order nor on whether a weight stands for copies.
WeightedRows canonical_rows(const Rows& rows, const Vector& sample_weight, Index most,
                            const Context& context);

/// For each listed row, its length along one fixed direction that suits no data in particular.
Vector row_keys(const Rows& rows, const RowIds& ids, const Context& context);

}  // namespace lowdim::nndp
