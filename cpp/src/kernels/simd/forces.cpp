#include "kernels/forces.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

using Floats = Vec<float>;
using Words = Vec<std::uint64_t>;
constexpr Size kFloats = kLanes<float>;
constexpr Size kFanVectors = kFanOut / kFloats;

/// To 1e-4, for positive values.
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
    for (Size j = (leaf + 2) * kFanOut; j < smaller(f.count, (leaf + 3) * kFanOut); ++j)
      __builtin_prefetch(f.map + Size{f.ids[j]} * Axes);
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
    out.variance[leaf] = sum_lanes<float>(total) / out.mass[leaf];
    out.radius[leaf] = __builtin_sqrtf(largest_lane(largest));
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

double block_sum(const BlockSum& s) {
  constexpr Size vectors = kRepellingBlock / kFloats;
  float at[kMostComponents][kRepellingBlock];
  float force[kMostComponents][kRepellingBlock];
  for (Size j = 0; j < kRepellingBlock; ++j) {
    const float* point = s.map + s.ids[smaller(j, s.count - 1)] * s.n_axes;
    for (Size c = 0; c < s.n_axes; ++c) {
      at[c][j] = point[c];
      force[c][j] = 0;
    }
  }
  Floats totals[vectors] = {};
  for (Size j = 0; j < s.count; ++j) {
    Floats push[vectors] = {};
    for (Size c = 0; c < s.n_axes; ++c) {
#pragma GCC unroll 16
      for (Size v = 0; v < vectors; ++v) {
        const Floats d = load(at[c] + v * kFloats) - at[c][j];
        push[v] += d * d;
      }
    }
#pragma GCC unroll 16
    for (Size v = 0; v < vectors; ++v) {
      const Floats q = rough_reciprocal(1 + push[v]);
      totals[v] += q;
      push[v] = q * q;
    }
    for (Size c = 0; c < s.n_axes; ++c) {
#pragma GCC unroll 16
      for (Size v = 0; v < vectors; ++v) {
        float* sum = force[c] + v * kFloats;
        store(sum, load(sum) + push[v] * (load(at[c] + v * kFloats) - at[c][j]));
      }
    }
  }
  for (Size j = 0; j < s.count; ++j) {
    for (Size c = 0; c < s.n_axes; ++c) s.forces[s.ids[j] * s.n_axes + c] = s.factor * force[c][j];
  }
  Floats total = {};
  for (Size v = 0; v < vectors; ++v)
    total += first_lanes(totals[v], static_cast<float>(s.count - v * kFloats));
  return sum_lanes<float>(total);
}

/// Two neighbouring coordinates of every other one of the rows that `edges` lead to.
template <Size... Lanes>
inline Words pairs_of(const float* map, Size n_axes, const std::uint32_t* edges,
                      std::uint32_t mask) {
  if constexpr (sizeof...(Lanes) < kLanes<double>) {
    return pairs_of<Lanes..., sizeof...(Lanes)>(map, n_axes, edges, mask);
  } else {
    const auto pair = [&](Size lane) {
      double both = 0;
      __builtin_memcpy(&both, map + Size{edges[2 * lane] & mask} * n_axes, sizeof both);
      return both;
    };
    return same_bits<Words>(Vec<double>{pair(Lanes)...});
  }
}

/// The places of a vector of rows. A load of two coordinates at once is far quicker than the
/// processor's own gather of each.
[[gnu::always_inline]] inline void gather_places(const float* map, Size n_axes,
                                                 const std::uint32_t* edges, std::uint32_t mask,
                                                 Floats* at) {
  if (n_axes == 1) {
    for (Size lane = 0; lane < kFloats; ++lane) at[0][lane] = map[edges[lane] & mask];
    return;
  }
#pragma GCC unroll 3
  for (Size next = 0; next < n_axes; next += 2) {
    const Size c = smaller(next, n_axes - 2);
    const Words even = pairs_of(map + c, n_axes, edges, mask);
    const Words odd = pairs_of(map + c, n_axes, edges + 1, mask);
    at[c] = same_bits<Floats>((even & 0xffffffffULL) | (odd << 32));
    at[c + 1] = same_bits<Floats>((even >> 32) | (odd & ~0xffffffffULL));
  }
}

inline Floats weights_of(const std::uint32_t* edges, std::uint32_t mask) {
  const auto own_bits = (load(edges) & ~mask) >> kSharedWeightBits;
  return same_bits<Floats>(own_bits | same_bits<std::uint32_t>(kLeastWeight)) - kLeastWeight;
}

/// `Axes` is 0 if their number is known only at run time.
template <int Axes, bool IsLoss>
double sum_edges(const Attraction& a) {
  constexpr int room = Axes > 0 ? Axes : kMostComponents;
  const Size n_axes = Axes > 0 ? Axes : a.n_axes;
  Floats own[room] = {};
  Floats d[room] = {};
  Floats force[room] = {};
  double total = 0;
  for (Size first = a.begin; first < a.end; first += kFloats) {
    const Size count = smaller(kFloats, a.end - first);
    std::uint32_t rows[kFloats];
    for (Size lane = 0; lane < kFloats; ++lane)
      rows[lane] = static_cast<std::uint32_t>(first + smaller(lane, count - 1));
    gather_places(a.map, n_axes, rows, a.target_mask, own);
    for (Size c = 0; c < n_axes; ++c) force[c] = Floats{};
    Floats loss = {};
    const Size* offsets = a.offsets + first / kFanOut;
    for (Size edge = offsets[0] + first % kFanOut; edge < offsets[1]; edge += kFanOut) {
      __builtin_prefetch(a.edges + edge + 32 * kFanOut);
      gather_places(a.map, n_axes, a.edges + edge, a.target_mask, d);
      Floats square = broadcast(1.0f);
      for (Size c = 0; c < n_axes; ++c) {
        d[c] = own[c] - d[c];
        square += d[c] * d[c];
      }
      const Floats weights = weights_of(a.edges + edge, a.target_mask);
      if constexpr (IsLoss) {
        loss += weights * rough_log(larger(weights, broadcast(1e-30f)) * square);
      } else {
        const Floats pull = weights * rough_reciprocal(square);
        for (Size c = 0; c < n_axes; ++c) force[c] += pull * d[c];
      }
    }
    total += sum_lanes<float>(loss);
    for (Size c = 0; c < n_axes && !IsLoss; ++c) {
      float sums[kFloats];
      store(sums, force[c]);
      float* out = a.forces + (first - a.begin) * n_axes + c;
      for (Size lane = 0; lane < count; ++lane) out[lane * n_axes] = sums[lane];
    }
  }
  return total;
}

void attract(const Attraction& a) {
  (a.n_axes == 2   ? sum_edges<2, false>
   : a.n_axes == 3 ? sum_edges<3, false>
   : a.n_axes == 5 ? sum_edges<5, false>
                   : sum_edges<0, false>)(a);
}

double edge_loss(const Attraction& a) {
  return (a.n_axes == 2 ? sum_edges<2, true> : sum_edges<0, true>)(a);
}

template <int Axes>
constexpr TreeKernels kTree{fill_leaves<Axes>, far_sum<Axes>, near_sum<Axes>};

}  // namespace

template <>
const Forces& compiled<Forces, kLevel>() {
  static constexpr Forces table{{kTree<1>, kTree<2>, kTree<3>}, block_sum, attract, edge_loss};
  return table;
}

}  // namespace lowdim::kernels
