#pragma once

#include <algorithm>
#include <vector>

#include "lowdim/context.hpp"

namespace lowdim {

/// `total` plus the sum of `term(begin, end)` over the chunks of [0, count). The terms are computed
/// in parallel and added in order, so the rounding does not depend on the number of threads.
template <class Value, class Term>
Value ordered_sum(Index count, Index chunk, Value total, const Term& term, const Context& context) {
  // Rounds bound the memory held by large terms.
  const Index round = chunk * 8 * context.n_threads();
  std::vector<Value> terms;
  for (Index first = 0; first < count; first += round) {
    const Index size = std::min(round, count - first);
    terms.resize((size + chunk - 1) / chunk);
    context.parallel_for(size, chunk, [&](Index begin, Index end) {
      terms[begin / chunk] = term(first + begin, first + end);
    });
    for (const Value& value : terms) total += value;
  }
  return total;
}

}  // namespace lowdim
