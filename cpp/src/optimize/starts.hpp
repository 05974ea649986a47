#pragma once

#include "lowdim/context.hpp"

namespace lowdim {

struct Starts {
  Index count = 1;
  /// Small trials share the threads, and large ones take them in turn.
  bool side_by_side = false;
};

/// The start whose `trial` ends with the lowest loss. A single start is not tried.
inline Index best_start(Starts starts, const std::function<double(Index)>& trial,
                        const Context& context) {
  if (starts.count == 1) return 0;
  Vector losses(starts.count);
  const auto try_starts = [&](Index begin, Index end) {
    for (Index start = begin; start < end; ++start) losses[start] = trial(start);
  };
  context.parallel_for(starts.count, starts.side_by_side ? 1 : starts.count, try_starts,
                       "choosing a start");
  // A later start must be clearly better, or equal maps would take turns from seed to seed.
  Index best = 0;
  for (Index start = 1; start < starts.count; ++start) {
    if (losses[start] < 0.999 * losses[best]) best = start;
  }
  return best;
}

}  // namespace lowdim
