#pragma once

#include "neighbors/method.hpp"

namespace lowdim {

/// Makes the search among some points.
/// For some of the points, which have these numbers among all.
using MakeSearch = std::function<SearchMethod(const Rows&, const RowIds&)>;

/// The search in a metric of angles. Rows without a direction, which a search on rows of length 1
/// would take to be near everything, are set aside: at 0 from each other, and at 1 from the rest.
SearchMethod with_blank_rows_apart(const Rows& points, Metric metric, const MakeSearch& make,
                                   const Context& context);

}  // namespace lowdim
