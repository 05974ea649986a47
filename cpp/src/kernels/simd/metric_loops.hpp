#pragma once

// The loops that all metrics share. `Terms` gives, for numbers and vectors alike,
//   add(a, b, first, second), which adds a column to the sums, and
//   key(first, second, width).

#include "kernels/metric.hpp"
#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

inline double magnitude(double value) { return __builtin_fabs(value); }
inline Vec<double> magnitude(Vec<double> value) {
  using Bits = Vec<std::int64_t>;
  return __builtin_bit_cast(Vec<double>, __builtin_bit_cast(Bits, value) & INT64_MAX);
}

template <class Value>
inline Value one_if_unequal(Value a, Value b) {
  return a != b ? Value{} + 1 : Value{};
}

/// 0 where both are.
template <class Value>
inline Value ratio(Value numerator, Value denominator) {
  return numerator == 0 ? Value{} : numerator / denominator;
}

template <class Terms>
struct MetricLoops {
  using Doubles = Vec<double>;
  static constexpr Size lanes = kLanes<double>;
  static constexpr Size vectors = kMetricPanel / lanes;

  template <int Height>
  static void panel(const MetricTile& t, Size top, Size at) {
    Doubles first[Height][vectors] = {};
    Doubles second[Height][vectors] = {};
    const double* b = t.b + at * t.width * kMetricPanel;
    for (Size c = 0; c < t.width; ++c, b += kMetricPanel) {
#pragma GCC unroll 4
      for (int i = 0; i < Height; ++i) {
        const Doubles a = broadcast(t.a[(top + i) * t.width + c]);
#pragma GCC unroll 4
        for (Size v = 0; v < vectors; ++v) {
          Terms::add(a, load(b + v * lanes), first[i][v], second[i][v]);
        }
      }
    }
    for (int i = 0; i < Height; ++i) {
      double* keys = t.keys + ((top + i) * t.b_panels + at) * kMetricPanel;
      for (Size v = 0; v < vectors; ++v) {
        store(keys + v * lanes, Terms::key(first[i][v], second[i][v], t.width));
      }
    }
  }

  static void tile(const MetricTile& t) {
    constexpr int height = 4 / vectors;
    for (Size at = 0; at < t.b_panels; ++at) {
      Size top = 0;
      for (; top + height <= t.a_count; top += height) panel<height>(t, top, at);
      for (; top < t.a_count; ++top) panel<1>(t, top, at);
    }
  }

  template <class Scalar>
  static double pair(const Scalar* a, const Scalar* b, Size width) {
    Doubles firsts[2] = {};
    Doubles seconds[2] = {};
    Size c = 0;
    for (; c + 2 * lanes <= width; c += 2 * lanes) {
      Terms::add(load_doubles(a + c), load_doubles(b + c), firsts[0], seconds[0]);
      Terms::add(load_doubles(a + c + lanes), load_doubles(b + c + lanes), firsts[1], seconds[1]);
    }
    auto first = sum_lanes<double>(firsts[0] + firsts[1]);
    auto second = sum_lanes<double>(seconds[0] + seconds[1]);
    for (; c < width; ++c) Terms::add(double{a[c]}, double{b[c]}, first, second);
    return Terms::key(first, second, width);
  }

  static MetricSums sums(const double* a, const double* b, Size count) {
    double first = 0;
    double second = 0;
    for (Size c = 0; c < count; ++c) Terms::add(a[c], b[c], first, second);
    return {first, second};
  }

  static void share(double value, const Postings& postings, SumLists lists) {
    for (Size at = 0; at < postings.count; ++at) {
      double both[2] = {};
      double apart[2] = {};
      Terms::add(value, postings.values[at], both[0], both[1]);
      Terms::add(value, 0.0, apart[0], apart[1]);
      Terms::add(0.0, postings.values[at], apart[0], apart[1]);
      lists.first[postings.rows[at]] += both[0] - apart[0];
      if (both[1] != apart[1]) lists.second[postings.rows[at]] += both[1] - apart[1];
    }
  }

  static void keys(SumLists lists, MetricSums base, Size count, Size width, double* out) {
    Size at = 0;
    for (; at + lanes <= count; at += lanes) {
      store(out + at, Terms::key(load(lists.first + at) + base.first,
                                 load(lists.second + at) + base.second, width));
    }
    for (; at < count; ++at) {
      out[at] = Terms::key(lists.first[at] + base.first, lists.second[at] + base.second, width);
    }
  }
};

}  // namespace
}  // namespace lowdim::kernels

/// Defines the table of the metric `Name` from the struct `NameTerms`.
#define LOWDIM_METRIC_KERNELS(Name)                                                                \
  template <>                                                                                      \
  const KernelsOf<struct Name>& compiled<KernelsOf<struct Name>, kLevel>() {                       \
    using Loops = MetricLoops<Name##Terms>;                                                        \
    static constexpr KernelsOf<struct Name> table{{Loops::tile, Loops::pair<float>,                \
                                                   Loops::pair<double>, Loops::sums, Loops::share, \
                                                   Loops::keys}};                                  \
    return table;                                                                                  \
  }
