#include "kernels/map_step.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

/// No coordinate moves farther in a step than the kernel is wide, so no row is flung away.
constexpr float kLongestMove = 1;
/// The loops over so many rows have no branch, so that they are vectorised.
constexpr Size kRowBlock = 64;

/// `Axes` is 0 if their number is known only at run time.
template <int Axes>
MapMoments move_rows(const MapStep& step, const StepFactors& factors) {
  constexpr Size lanes = kLanes<float>;
  constexpr int room = Axes > 0 ? Axes : kMostComponents;
  // Copies, which no store can be thought to change.
  const MapStep s = step;
  const StepFactors f = factors;
  const Size m = Axes > 0 ? Axes : s.n_axes;
  // The axes of a vector's lanes repeat after m vectors.
  float centres[room * lanes];
  for (Size at = 0; at < m * lanes; ++at) centres[at] = f.centre[at % m];
  Vec<float> held_sums[room] = {};
  Vec<float> held_squares = {};
  Vec<float> along = {};
  Vec<float> attracted = {};
  Vec<float> repelled = {};
  for (Size first = 0; first < s.count; first += kRowBlock) {
    const Size count = smaller(kRowBlock, s.count - first);
    // The pull is to the part of the guide that the map lacks; along the map it would only shrink
    // it. It lets go of a row that its neighbours have drawn far from its place in the guide.
    float pulls[room * kRowBlock];
    float holds[room * kRowBlock];
    for (Size row = 0; row < count; ++row) {
      const auto lacking = [&, at = (first + row) * m](Size c) {
        return s.guide[at + c] - f.along * s.places[at + c];
      };
      float square = 0;
      for (Size c = 0; c < m; ++c) square += lacking(c) * lacking(c);
      const float pull = f.pull * s.holds[first + row] / (1 + f.softness * square);
      for (Size c = 0; c < m; ++c) {
        pulls[row * m + c] = pull * lacking(c);
        holds[row * m + c] = s.holds[first + row];
      }
    }
    for (Size own = 0, v = 0; own < count * m; own += lanes, v = v + 1 < m ? v + 1 : 0) {
      const Size at = first * m + own;
      const Size left = count * m - own;
      const Vec<float> place = load_first(s.places + at, left);
      const Vec<float> attraction = load_first(s.attraction + at, left);
      const Vec<float> repulsion = load_first(s.repulsion + at, left);
      const Vec<float> push =
          load_first(pulls + own, left) + f.repulsion * repulsion - f.attraction * attraction;
      Vec<float> velocity = load_first(s.velocity + at, left);
      Vec<float> gain = load_first(s.gains + at, left);
      gain = push * velocity > 0 ? gain + 0.2f : 0.8f * gain + 0.01f;
      velocity = smaller(larger(f.momentum * velocity + gain * push, broadcast(-kLongestMove)),
                         broadcast(kLongestMove));
      const Vec<float> next = place + velocity - load(centres + v * lanes);
      store_first(s.gains + at, gain, left);
      store_first(s.velocity + at, velocity, left);
      store_first(s.next + at, next, left);
      const Vec<float> held = load_first(holds + own, left) * next;
      held_sums[v] += held;
      held_squares += held * next;
      along += held * load_first(s.guide + at, left);
      attracted += attraction * place;
      repelled += repulsion * place;
    }
  }
  MapMoments sums{sum_lanes<float>(held_squares),
                  sum_lanes<float>(along),
                  sum_lanes<float>(attracted),
                  sum_lanes<float>(repelled),
                  {}};
  for (Size at = 0; at < m * lanes; ++at)
    sums.held_sums[at % m] += held_sums[at / lanes][at % lanes];
  return sums;
}

MapMoments move_any_rows(const MapStep& step, const StepFactors& factors) {
  return (step.n_axes == 2 ? move_rows<2> : move_rows<0>)(step, factors);
}

/// By the transform of Skilling (2004).
template <int Axes>
void hilbert_keys(const CurveKeys& c) {
  using Keys = Vec<std::uint32_t>;
  constexpr Size lanes = kLanes<float>;
  constexpr int n_bits = kCurveBits / Axes;
  const float scale = 0.99999f * (1 << n_bits) / c.extent;
  for (Size first = 0; first < c.count; first += lanes) {
    Keys at[Axes] = {};
    for (int axis = 0; axis < Axes; ++axis) {
      Vec<float> values = {};
      for (Size lane = 0; lane < lanes; ++lane)
        values[lane] = c.places[smaller(first + lane, c.count - 1) * c.row_step + axis];
      at[axis] = Keys(__builtin_convertvector((values - c.low[axis]) * scale, Vec<std::int32_t>));
    }
    Keys keys = {};
    for (int bit = n_bits - 1; bit >= 0; --bit) {
      const std::uint32_t lower = (1U << bit) - 1;
      for (int axis = 0; axis < Axes; ++axis) {
        // The lower bits are mirrored in the upper half of an axis, and swapped in the lower.
        const Keys half = (at[axis] >> bit) & 1;
        const Keys swapped = (at[0] ^ at[axis]) & lower & (half - 1);
        at[0] ^= swapped | (lower & (0 - half));
        at[axis] ^= swapped;
        keys = 2 * keys + half;
      }
    }
    for (int shift = 1; shift < 32; shift *= 2) keys ^= keys >> shift;
    store_first(c.keys + first, keys, c.count - first);
  }
}

}  // namespace

template <>
const MapSteps& compiled<MapSteps, kLevel>() {
  static constexpr MapSteps table{move_any_rows,
                                  {hilbert_keys<1>, hilbert_keys<2>, hilbert_keys<3>}};
  return table;
}

}  // namespace lowdim::kernels
