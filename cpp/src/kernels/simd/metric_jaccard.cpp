#include "kernels/simd/metric_loops.hpp"

namespace lowdim::kernels {
namespace {

/// For rows of zeros and ones: the columns that one has, over those that either has.
struct JaccardTerms {
  template <class Value>
  static void add(Value a, Value b, Value& first, Value& second) {
    first += magnitude(a - b);
    second += larger(a, b);
  }

  template <class Value>
  static Value key(Value first, Value second, Size) {
    return ratio(first, second);
  }
};

}  // namespace

LOWDIM_METRIC_KERNELS(Jaccard)

}  // namespace lowdim::kernels
