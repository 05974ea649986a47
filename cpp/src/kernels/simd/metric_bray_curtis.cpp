#include "kernels/simd/metric_loops.hpp"

namespace lowdim::kernels {
namespace {

/// sum |a - b| / sum |a + b|
struct BrayCurtisTerms {
  template <class Value>
  static void add(Value a, Value b, Value& first, Value& second) {
    first += magnitude(a - b);
    second += magnitude(a + b);
  }

  template <class Value>
  static Value key(Value first, Value second, Size) {
    return ratio(first, second);
  }
};

}  // namespace

LOWDIM_METRIC_KERNELS(BrayCurtis)

}  // namespace lowdim::kernels
