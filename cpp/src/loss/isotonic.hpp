#pragma once

#include "lowdim/types.hpp"

namespace lowdim {

/// The rising sequence nearest to some weighted values, by pooling adjacent violators.
class Isotonic {
 public:
  void clear() { pools_.clear(); }

  /// The next value is `sum` / `weight`. The weight must be positive.
  void add(double sum, double weight) {
    Pool pool{sum, weight, pools_.empty() ? 1 : pools_.back().end + 1};
    while (!pools_.empty() && pools_.back().sum * pool.weight > pool.sum * pools_.back().weight) {
      pool.sum += pools_.back().sum;
      pool.weight += pools_.back().weight;
      pools_.pop_back();
    }
    pools_.push_back(pool);
  }

  /// Writes the fit of each value, and returns the weighted sum of their squares.
  double fit(std::vector<float>& values) const {
    values.clear();
    double squares = 0;
    for (const Pool& pool : pools_) {
      values.resize(pool.end, static_cast<float>(pool.sum / pool.weight));
      squares += pool.sum * pool.sum / pool.weight;
    }
    return squares;
  }

 private:
  struct Pool {
    double sum;
    double weight;
    Index end;
  };
  std::vector<Pool> pools_;
};

}  // namespace lowdim
