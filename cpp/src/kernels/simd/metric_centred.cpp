#include "kernels/simd/metric_loops.hpp"

namespace lowdim::kernels {
namespace {

/// sum (a - b)^2 as it would be with each row's mean taken off, which would fill a sparse row.
struct CentredTerms {
  template <class Value>
  static void add(Value a, Value b, Value& first, Value& second) {
    first += (a - b) * (a - b);
    second += a - b;
  }

  template <class Value>
  static Value key(Value first, Value second, Size width) {
    return larger(first - second * second / static_cast<double>(width), Value{});
  }
};

}  // namespace

LOWDIM_METRIC_KERNELS(Centred)

}  // namespace lowdim::kernels
