#include "kernels/simd/metric_loops.hpp"

namespace lowdim::kernels {
namespace {

/// The share of columns in which the rows differ.
struct HammingTerms {
  template <class Value>
  static void add(Value a, Value b, Value& first, Value&) {
    first += one_if_unequal(a, b);
  }

  template <class Value>
  static Value key(Value first, Value, Size width) {
    return first / static_cast<double>(width);
  }
};

}  // namespace

LOWDIM_METRIC_KERNELS(Hamming)

}  // namespace lowdim::kernels
