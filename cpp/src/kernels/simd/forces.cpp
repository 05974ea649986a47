#include "kernels/forces.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

using Floats = Vec<float>;
using Words = Vec<std::uint64_t>;
constexpr Size kFloats = kLanes<float>;
constexpr Size kFanVectors = kFanOut / kFloats;
constexpr float kLaneNumbers[kFanOut] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

template <class To, class From>
inline To same_bits(From from) {
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

/// Zero from lane `count` on.
inline Floats first_lanes(Floats values, float count) {
  return load(kLaneNumbers) < broadcast(count) ? values : Floats{};
}

/// To 1e-4, for values of at least 1.
inline Floats rough_log(Floats values) {
  const auto bits = same_bits<Vec<std::int32_t>>(values);
  const Floats x = same_bits<Floats>((bits & 0x7fffff) | 0x3f800000) - 1;
  const Floats tail = x * (0.9974442f + x * (-0.4712839f + x * (0.2256685f - x * 0.0587527f)));
  return 0.69314718f * __builtin_convertvector((bits >> 23) - 127, Floats) + tail;
}

template <int Axes>
void fill_leaves(const LeafFill& f) {
  Siblings& out = *f.leaves;
  for (Size leaf = 0; leaf < kFanOut; ++leaf) {
    const Size count = smaller(kFanOut, f.count - leaf * kFanOut);
    out.mass[leaf] = static_cast<float>(larger<Size>(count, 0));
    if (count <= 0) {
      for (int c = 0; c < Axes; ++c) out.centre[c][leaf] = out.centre[c][0];
      out.variance[leaf] = out.radius[leaf] = 0;
      continue;
    }
    auto& at = f.points[leaf].at;
    float sums[Axes] = {};
    for (Size j = 0; j < kFanOut; ++j) {
      const float* point = f.map + Size{f.ids[leaf * kFanOut + smaller(j, count - 1)]} * Axes;
      for (int c = 0; c < Axes; ++c) at[c][j] = point[c];
      for (int c = 0; c < Axes && j < count; ++c) sums[c] += point[c];
    }
    for (int c = 0; c < Axes; ++c) out.centre[c][leaf] = sums[c] / out.mass[leaf];
    Floats total = {};
    Floats largest = {};
    for (Size j = 0; j < kFanOut; j += kFloats) {
      Floats square = {};
      for (int c = 0; c < Axes; ++c) {
        const Floats d = load(at[c] + j) - out.centre[c][leaf];
        square += d * d;
      }
      total += first_lanes(square, static_cast<float>(count - j));
      largest = larger(largest, square);
    }
    float most = 0;
    for (Size lane = 0; lane < kFloats; ++lane) most = larger(most, largest[lane]);
    out.variance[leaf] = sum_lanes<float>(total) / out.mass[leaf];
    out.radius[leaf] = __builtin_sqrtf(most);
  }
}

/// The means of q, and of the factor on d in the force, over two round clouds whose variances add
/// up to `variance`, to second order. Without it every far node would push too little.
template <int Axes>
struct CloudKernel {
  CloudKernel(Floats q, Floats variance) {
    const Floats spread = variance * q;
    const Floats far = 1 - q;  // |d|^2 q
    mean = q + q * spread * (4.0f / Axes * far - 1);
    push = q * q * (1 + spread * (12.0f / Axes * far - (2 + 4.0f / Axes)));
  }

  Floats mean;
  Floats push;
};

template <int Axes>
FarResult far_sum(const FarSum& s) {
  const Siblings& own = s.level[s.target];
  const float opening = s.opening * s.opening;
  Floats totals[kFanVectors] = {};
  FarField field = *s.field;
  Size n_near = 0;
  for (Size at = 0; at < s.n_parents; ++at) {
    const Siblings& other = s.level[s.parents[at]];
    for (Size j = 0; j < kFanOut && other.mass[j] > 0; ++j) {
      unsigned far_bits = 0;
      for (Size v = 0; v < kFanOut; v += kFloats) {
        Floats d[Axes];
        Floats square = broadcast(1.0f);
        for (int c = 0; c < Axes; ++c) {
          d[c] = load(own.centre[c] + v) - other.centre[c][j];
          square += d[c] * d[c];
        }
        const Floats radii = load(own.radius + v) + other.radius[j];
        const Floats allowed = opening * square;
        far_bits |= at_most_bits(radii * radii, allowed) << v;
        const Floats q = radii * radii <= allowed ? rough_reciprocal(square) : Floats{};
        const CloudKernel<Axes> cloud(q, load(own.variance + v) + other.variance[j]);
        totals[v / kFloats] += other.mass[j] * cloud.mean;
        const Floats push = other.mass[j] * cloud.push;
        for (int c = 0; c < Axes; ++c) {
          store(field.force[c] + v, load(field.force[c] + v) + push * d[c]);
          const Floats bend = -4 * q * push * d[c];
          for (int e = 0; e <= c; ++e) {
            const Floats slope = load(field.slope[c][e] + v) + bend * d[e];
            store(field.slope[c][e] + v, e == c ? slope + push : slope);
          }
        }
      }
      const unsigned near_bits = ~far_bits & ((1u << kFanOut) - 1);
      s.near[n_near] = {static_cast<std::int32_t>(s.parents[at] * kFanOut + j), near_bits};
      n_near += Size{near_bits != 0};
    }
  }
  Floats total = {};
  for (Size v = 0; v < kFanOut; v += kFloats) {
    total += totals[v / kFloats] * load(own.mass + v);
    for (int c = 0; c < Axes; ++c) {
      for (int e = 0; e < c; ++e) store(field.slope[e][c] + v, load(field.slope[c][e] + v));
    }
  }
  *s.field = field;
  return {sum_lanes<float>(total), n_near};
}

/// One vector of a leaf's points, and what acts on them.
template <int Axes>
struct PushedPoints {
  /// Sets `d`, and returns 1 + |d|^2.
  Floats from(const float (&places)[kMostMapAxes][kFanOut], Size j) {
    Floats square = broadcast(1.0f);
    for (int c = 0; c < Axes; ++c) {
      d[c] = at[c] - places[c][j];
      square += d[c] * d[c];
    }
    return square;
  }

  void add(Floats q, Floats push) {
    total += q;
    for (int c = 0; c < Axes; ++c) force[c] += push * d[c];
  }

  void add_cloud(const Siblings& leaves, Size j) {
    const CloudKernel<Axes> cloud(rough_reciprocal(from(leaves.centre, j)),
                                  broadcast(leaves.variance[j]));
    add(leaves.mass[j] * cloud.mean, leaves.mass[j] * cloud.push);
  }

  void add_point(const LeafPoints& points, Size j) {
    const Floats q = rough_reciprocal(from(points.at, j));
    add(q, q * q);
  }

  Floats at[Axes];
  Floats d[Axes];
  Floats force[Axes];
  Floats total;
};

/// Each point is smaller than its leaf, so the other leaf may yet be far from all of them. They
/// decide together, or narrow vectors would give a rougher sum than wide ones.
template <int Axes>
inline void add_leaf(PushedPoints<Axes> (&own)[kFanVectors], const Siblings& leaves, Size j,
                     const LeafPoints& points, float opening) {
  const Floats reach = broadcast(leaves.radius[j] * leaves.radius[j]);
  unsigned near_bits = 0;
#pragma GCC unroll 4
  for (auto& p : own) near_bits |= at_most_bits(opening * p.from(leaves.centre, j), reach);
  if (near_bits == 0) {
#pragma GCC unroll 4
    for (auto& p : own) p.add_cloud(leaves, j);
    return;
  }
  const auto add_point = [&](Size point) {
#pragma GCC unroll 4
    for (auto& p : own) p.add_point(points, point);
  };
  if (leaves.mass[j] == kFanOut) {
#pragma GCC unroll 16
    for (Size point = 0; point < kFanOut; ++point) add_point(point);
  } else {
    for (Size point = 0; point < static_cast<Size>(leaves.mass[j]); ++point) add_point(point);
  }
}

template <int Axes>
double near_sum(const NearSum& s) {
  const Siblings& own = s.level[s.target];
  // A point has no extent of its own, and no slope to go by, so it may come a little nearer.
  const float opening = 1.6f * s.opening * s.opening;
  double total = 0;
  for (Size leaf = 0; leaf < kFanOut && own.mass[leaf] > 0; ++leaf) {
    Size n_chosen = 0;
    for (Size at = 0; at < s.n_near; ++at) {
      s.scratch[n_chosen] = s.near[at].node;
      n_chosen += (s.near[at].siblings >> leaf) & 1;
    }
    PushedPoints<Axes> pushed[kFanVectors] = {};
#pragma GCC unroll 4
    for (Size v = 0; v < kFanOut; v += kFloats) {
      PushedPoints<Axes>& p = pushed[v / kFloats];
      for (int c = 0; c < Axes; ++c) p.at[c] = load(s.points[s.target * kFanOut + leaf].at[c] + v);
      p.from(own.centre, leaf);
      for (int c = 0; c < Axes; ++c) {
        p.force[c] = broadcast(s.field->force[c][leaf]);
        for (int e = 0; e < Axes; ++e) p.force[c] += s.field->slope[c][e][leaf] * p.d[e];
      }
    }
    for (Size at = 0; at < n_chosen; ++at) {
      const auto other = static_cast<std::uint32_t>(s.scratch[at]);
      add_leaf(pushed, s.level[other / kFanOut], other % kFanOut, s.points[other], opening);
    }
    const auto count = static_cast<Size>(own.mass[leaf]);
#pragma GCC unroll 4
    for (Size v = 0; v < kFanOut; v += kFloats) {
      const PushedPoints<Axes>& p = pushed[v / kFloats];
      total += sum_lanes<float>(first_lanes(p.total, static_cast<float>(count - v)));
      float forces[Axes][kFloats];
      for (int c = 0; c < Axes; ++c) store(forces[c], p.force[c]);
      for (Size lane = 0; lane < smaller(kFloats, count - v); ++lane) {
        float* out = s.forces + Size{s.ids[leaf * kFanOut + v + lane]} * Axes;
        for (int c = 0; c < Axes; ++c) out[c] = forces[c][lane];
      }
    }
  }
  return total;
}

/// Two neighbouring coordinates of every other one of the rows `ids`.
template <int Axes, Size... Lanes>
inline Words pairs_of(const float* map, const std::int32_t* ids) {
  if constexpr (sizeof...(Lanes) < kLanes<double>) {
    return pairs_of<Axes, Lanes..., sizeof...(Lanes)>(map, ids);
  } else {
    const auto pair = [&](Size lane) {
      double both = 0;
      __builtin_memcpy(&both, map + Size{ids[2 * lane]} * Axes, sizeof both);
      return both;
    };
    return same_bits<Words>(Vec<double>{pair(Lanes)...});
  }
}

/// The places of a vector of rows. A load of two coordinates at once is far quicker than the
/// processor's own gather of each.
template <int Axes>
inline void gather_places(const float* map, const std::int32_t* ids, Floats (&at)[Axes]) {
  if constexpr (Axes == 1) {
    for (Size lane = 0; lane < kFloats; ++lane) at[0][lane] = map[ids[lane]];
  }
#pragma GCC unroll 2
  for (int c = 0; c + 1 < Axes; ++c) {
    const Words even = pairs_of<Axes>(map + c, ids);
    const Words odd = pairs_of<Axes>(map + c, ids + 1);
    at[c] = same_bits<Floats>((even & 0xffffffffULL) | (odd << 32));
    at[c + 1] = same_bits<Floats>((even >> 32) | (odd & ~0xffffffffULL));
  }
}

template <int Axes, bool WithLoss>
double attract(const Attraction& a) {
  double total = 0;
  for (Size slice = a.first_slice; slice < a.end_slice; ++slice) {
    const std::int32_t* rows = a.rows + slice * kFanOut;
    float slopes[Axes][kFanOut];
    for (Size v = 0; v < kFanOut; v += kFloats) {
      Floats own[Axes] = {};
      Floats force[Axes] = {};
      Floats loss = {};
      gather_places<Axes>(a.map, rows + v, own);
      for (Size edge = a.offsets[slice] + v; edge < a.offsets[slice + 1]; edge += kFanOut) {
        __builtin_prefetch(a.targets + edge + 16 * kFanOut);
        __builtin_prefetch(a.weights + edge + 16 * kFanOut);
        Floats d[Axes] = {};
        gather_places<Axes>(a.map, a.targets + edge, d);
        Floats square = broadcast(1.0f);
        for (int c = 0; c < Axes; ++c) {
          d[c] = own[c] - d[c];
          square += d[c] * d[c];
        }
        const Floats pull = load(a.weights + edge) * rough_reciprocal(square);
        for (int c = 0; c < Axes; ++c) force[c] += pull * d[c];
        if constexpr (WithLoss) loss += load(a.weights + edge) * rough_log(square);
      }
      if constexpr (WithLoss) total += sum_lanes<float>(loss);
      gather_places<Axes>(a.gradient, rows + v, own);
      for (int c = 0; c < Axes; ++c) store(slopes[c] + v, a.pull * force[c] - a.push * own[c]);
    }
    for (Size lane = kFanOut - 1; lane >= 0; --lane) {
      for (int c = 0; c < Axes; ++c) a.gradient[Size{rows[lane]} * Axes + c] = slopes[c][lane];
    }
  }
  return total;
}

template <int Axes>
constexpr ForceKernels kForces{fill_leaves<Axes>, far_sum<Axes>, near_sum<Axes>,
                               attract<Axes, false>, attract<Axes, true>};

}  // namespace

template <>
const Forces& compiled<Forces, kLevel>() {
  static constexpr Forces table{{kForces<1>, kForces<2>, kForces<3>}};
  return table;
}

}  // namespace lowdim::kernels
