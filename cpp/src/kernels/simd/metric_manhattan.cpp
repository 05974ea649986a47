#include "kernels/simd/metric_loops.hpp"

namespace lowdim::kernels {
namespace {

/// sum |a - b|
struct ManhattanTerms {
  template <class Value>
  static void add(Value a, Value b, Value& first, Value&) {
    first += magnitude(a - b);
  }

  template <class Value>
  static Value key(Value first, Value, Size) {
    return first;
  }
};

}  // namespace

LOWDIM_METRIC_KERNELS(Manhattan)

}  // namespace lowdim::kernels
