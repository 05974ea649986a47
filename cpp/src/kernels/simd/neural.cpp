#include "kernels/neural.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

/// 2^x, with x held within +-30, beyond which both activations are flat to rounding.
inline Vec<float> power_of_two(Vec<float> x) {
  using Bits = Vec<std::uint32_t>;
  x = smaller(larger(x, broadcast(-30.0f)), broadcast(30.0f));
  // Adding 1.5 * 2^23 rounds x to an integer and leaves that in the low bits.
  const Vec<float> shifted = x + 0x1.8p23f;
  const Vec<float> f = x - (shifted - 0x1.8p23f);
  // The polynomial of degree 5 that equals 2^f at the Chebyshev nodes of [-1/2, 1/2].
  const Vec<float> square = f * f;
  const Vec<float> series =
      (1.00000008f + 0.693147188f * f) + square * ((0.240221075f + 0.0555035711f * f) +
                                                   square * (0.00967603192f + 0.00133908634f * f));
  return reinterpret_cast<Vec<float>>(reinterpret_cast<Bits>(series) +
                                      (reinterpret_cast<Bits>(shifted) << 23));
}

/// height / (1 + 2^(slope x)) + base.
struct Logistic {
  float slope;
  float height;
  float base;

  Vec<float> operator()(Vec<float> x) const {
    return height / (1.0f + power_of_two(slope * x)) + base;
  }
};

void activate(Activation activation, float* values, Size count) {
  constexpr float log2_e = 1.44269504f;
  const Logistic curve =
      activation == Activation::tanh ? Logistic{-2 * log2_e, 2, -1} : Logistic{-log2_e, 1, 0};
  Size at = 0;
  for (; at + kLanes<float> <= count; at += kLanes<float>) {
    store(values + at, curve(load(values + at)));
  }
  if (at == count) return;
  float rest[kLanes<float>] = {};
  __builtin_memcpy(rest, values + at, (count - at) * sizeof(float));
  store(rest, curve(load(rest)));
  __builtin_memcpy(values + at, rest, (count - at) * sizeof(float));
}

void apply_slopes(Activation activation, const float* outputs, float* deltas, Size count) {
  if (activation == Activation::tanh) {
    for (Size at = 0; at < count; ++at) deltas[at] *= 1 - outputs[at] * outputs[at];
  } else {
    for (Size at = 0; at < count; ++at) deltas[at] *= outputs[at] * (1 - outputs[at]);
  }
}

void add_rows(const float* values, Size rows, Size cols, float* sums) {
  Size col = 0;
  for (; col + kLanes<float> <= cols; col += kLanes<float>) {
    Vec<float> sum = load(sums + col);
    for (Size row = 0; row < rows; ++row) sum += load(values + row * cols + col);
    store(sums + col, sum);
  }
  for (; col < cols; ++col) {
    float sum = sums[col];
    for (Size row = 0; row < rows; ++row) sum += values[row * cols + col];
    sums[col] = sum;
  }
}

void fill_rows(float* __restrict values, Size rows, Size cols, const float* __restrict row) {
  for (Size at = 0; at < rows; ++at, values += cols) {
    Size col = 0;
    for (; col + kLanes<float> <= cols; col += kLanes<float>) store(values + col, load(row + col));
    for (; col < cols; ++col) values[col] = row[col];
  }
}

using Doubles = Vec<double>;
/// As many floats as there are doubles in a vector.
typedef float FewFloats __attribute__((vector_size(LOWDIM_VECTOR_BYTES / 2)));

template <class Scalar, class Given>
double scale(const Scaling<Scalar>& scaling) {
  const Scaling<Scalar> s = scaling;
  Vec<double> squares = {};
  Size at = 0;
  for (; at + kLanes<double> <= s.count; at += kLanes<double>) {
    Given given;
    __builtin_memcpy(&given, s.row + at, sizeof given);
    const Doubles value =
        (__builtin_convertvector(given, Doubles) - load(s.offset + at)) * s.factor;
    squares += value * value;
    const FewFloats rounded = __builtin_convertvector(value, FewFloats);
    __builtin_memcpy(s.out + at, &rounded, sizeof rounded);
  }
  double square = sum_lanes<double>(squares);
  for (; at < s.count; ++at) {
    const double value = (s.row[at] - s.offset[at]) * s.factor;
    square += value * value;
    s.out[at] = static_cast<float>(value);
  }
  return square;
}

void adam(const AdamStep& step) {
  const AdamStep s = step;  // A copy, which no store can be thought to change.
  for (Size at = 0; at < s.count; ++at) {
    const float gradient = s.gradient[at];
    const float mean = s.mean_decay * s.mean[at] + (1 - s.mean_decay) * gradient;
    // The small term takes the place of Adam's epsilon, and keeps the square from going subnormal.
    const float square =
        s.square_decay * s.square[at] + (1 - s.square_decay) * (gradient * gradient + 1e-18f);
    s.mean[at] = mean;
    s.square[at] = square;
    s.weights[at] -= s.rate * mean / __builtin_sqrtf(square);
  }
}

}  // namespace

template <>
const Neural& compiled<Neural, kLevel>() {
  static constexpr Neural table{activate,
                                apply_slopes,
                                add_rows,
                                fill_rows,
                                adam,
                                scale<float, FewFloats>,
                                scale<double, Doubles>};
  return table;
}

}  // namespace lowdim::kernels
