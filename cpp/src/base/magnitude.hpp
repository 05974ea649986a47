#pragma once

#include "lowdim/context.hpp"
#include "lowdim/rows.hpp"

namespace lowdim {

/// The power of two that brings `largest` to between 1/2 and 1, or as near as a double allows.
/// Multiplying by it is exact, and keeps squares clear of overflow and underflow.
double unit_factor(double largest);

/// The largest `term(begin, end)` over the chunks of [0, count), or 0.
double largest_of(Index count, Index chunk, const std::function<double(Index, Index)>& term,
                  const Context& context);

/// `unit_factor` of the largest absolute value in the rows.
double unit_factor(const Rows& rows, const Context& context);

/// How many rows make a chunk of parallel work that is worth handing out yet quick to finish.
inline Index rows_per_chunk(Index cols) { return 1 + (Index{1} << 16) / (cols + 16); }

}  // namespace lowdim
