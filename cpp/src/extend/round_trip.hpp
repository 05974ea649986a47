#pragma once

#include "lowdim/rows.hpp"

// How well a map carries rows there and back.

namespace lowdim {

/// The rows, or evenly spaced ones that hold about 8 million values and are at least a hundred.
Matrix scored_rows(const Rows& rows);

/// Minus the distance between the two, over the spread of `rows` about their mean.
double round_trip_score(const Matrix& rows, const Matrix& rebuilt);

}  // namespace lowdim
