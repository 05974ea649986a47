#include "kernels/cell_scan.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

/// For each of some points, four of its coordinates, or a sum of products.
using Quads = Vec<std::uint32_t>;
using Halves = Vec<std::uint16_t>;
typedef std::int16_t LaneShorts __attribute__((vector_size(kLanes<float> * 2)));
typedef std::uint8_t LaneBytes __attribute__((vector_size(kLanes<float>)));
constexpr Size kPanelVectors = kCellPanel / kLanes<float>;
/// With these, the sums just fit in the registers.
constexpr int kScanHeight = kPanelVectors == 4 ? 3 : 4;
constexpr int kScanPanels = kPanelVectors == 1 ? 4 : 1;

/// Adds the products of each point's four signed bytes with those of `query`, which are below 128.
/// Without the processor's dot product, each half of a sum takes two of them. That instruction is
/// named in assembly, since the compiler would otherwise need a level of its own for it.
template <bool ByDots>
inline Quads add_products(Quads sums, Quads query, Quads points) {
  if constexpr (ByDots) {
#if LOWDIM_VECTOR_BYTES == 64 && defined(__AVX512F__)
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(query), "v"(points));
    return sums;
#elif LOWDIM_VECTOR_BYTES == 32 && defined(LOWDIM_AVX_VNNI)
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(query), "x"(points));
    return sums;
#elif defined(__ARM_FEATURE_DOTPROD)
    return Quads(vdotq_s32(int32x4_t(sums), int8x16_t(query), int8x16_t(points)));
#elif defined(__aarch64__)
    __asm__(".arch armv8.2-a+dotprod\n sdot %0.4s, %1.16b, %2.16b"
            : "+w"(sums)
            : "w"(query), "w"(points));
    return sums;
#endif
  }
#if LOWDIM_VECTOR_BYTES == 64 && defined(__AVX512BW__)
  const auto products = Halves(_mm512_maddubs_epi16(__m512i(query), __m512i(points)));
#elif LOWDIM_VECTOR_BYTES == 32 && defined(__AVX2__)
  const auto products = Halves(_mm256_maddubs_epi16(__m256i(query), __m256i(points)));
#else
  using Signed = Vec<std::int16_t>;
  const auto products = Halves((Signed(Halves(points) << 8) >> 8) * Signed(Halves(query) & 255) +
                               (Signed(points) >> 8) * Signed(Halves(query) >> 8));
#endif
  if constexpr (ByDots) return sums + Quads(products) + (Quads(products) >> 16);
  return Quads(Halves(sums) + products);
}

inline LaneBytes lowest_bytes(Vec<std::int32_t> values) {
#if LOWDIM_VECTOR_BYTES == 64 && defined(__AVX512F__)
  return LaneBytes(_mm512_maskz_cvtepi32_epi8(0xffff, __m512i(values)));
#else
  return __builtin_convertvector(__builtin_convertvector(values, LaneShorts), LaneBytes);
#endif
}

RoundedRow rounded_difference(const float* a, const float* b, Size width, std::uint8_t* steps) {
  constexpr Size lanes = kLanes<float>;
  const auto step = [&](Size c) {
    return load_first(a + c, width - c) - load_first(b + c, width - c);
  };
  Vec<float> squares = {};
  Vec<float> most = {};
  for (Size c = 0; c < width; c += lanes) {
    const Vec<float> square = step(c) * step(c);
    squares += square;
    most = larger(most, square);
  }
  const float square = sum_lanes<float>(squares);
  constexpr float widest = kQueryOffset - 1;
  const float unit = 1e-18f + __builtin_sqrtf(larger(square * (1 / (kLongestSteps * kLongestSteps)),
                                                     largest_lane(most) * (1 / (widest * widest))));
  for (Size c = 0; c < width; c += lanes) {
    const Vec<float> raised = step(c) * (1 / unit) + (kQueryOffset + 0.5f);
    const LaneBytes whole = lowest_bytes(__builtin_convertvector(raised, Vec<std::int32_t>));
    __builtin_memcpy(steps + c, &whole, sizeof whole);
  }
  return {steps, unit, 0.5f * square};
}

/// Row i of `keys` takes `bases`, plus the half norm of query i, less its products with the points.
struct KeyRows {
  const RoundedRow* queries;
  const float* bases;
  float* keys;
};

/// For `Height` queries, and `Panels` panels from `first` on.
template <bool ByDots, int Height, int Panels>
inline void keys_of_block(const CellScan& s, const KeyRows& rows, Size first) {
  constexpr Size lanes = kLanes<float>;
  constexpr Size vectors = Panels * kPanelVectors;
  const Size n_quads = (s.width + 3) / 4;
  const auto* points = reinterpret_cast<const std::uint32_t*>(s.cell.panels);
  points += first * n_quads * kCellPanel;
  Quads sums[Height][vectors] = {};
  for (Size quad = 0; quad < n_quads; ++quad) {
#pragma GCC unroll 4
    for (int i = 0; i < Height; ++i) {
      std::uint32_t own = 0;
      __builtin_memcpy(&own, rows.queries[i].steps + 4 * quad, sizeof own);
#pragma GCC unroll 4
      for (Size v = 0; v < vectors; ++v) {
        const Size at =
            (v / kPanelVectors * n_quads + quad) * kCellPanel + v % kPanelVectors * lanes;
        sums[i][v] = add_products<ByDots>(sums[i][v], broadcast(own), load(points + at));
      }
    }
  }
  const Size n_slots = s.cell.n_panels * kCellPanel;
  const KeyRows out = rows;  // A copy, which no store can be thought to change.
#pragma GCC unroll 4
  for (Size v = 0; v < vectors; ++v) {
    const Size at = first * kCellPanel + v * lanes;
    const Quads offsets = load(s.cell.offsets + at);
    const Vec<float> units = load(s.cell.units + at);
    const Vec<float> bases = load(out.bases + at);
#pragma GCC unroll 4
    for (int i = 0; i < Height; ++i) {
      const Quads sum = ByDots ? sums[i][v] : sums[i][v] + (sums[i][v] >> 16);
      const auto whole = Vec<std::int32_t>((sum - offsets) << 16) >> 16;
      const Vec<float> dots = __builtin_convertvector(whole, Vec<float>) * units;
      store(out.keys + i * n_slots + at,
            bases + out.queries[i].half_norm - out.queries[i].unit * dots);
    }
  }
}

/// For `count` queries and the panels from `first` on, in blocks as large as they allow.
template <bool ByDots, int Height = kScanHeight, int Panels = kScanPanels>
void keys_of_cell(const CellScan& s, const KeyRows& rows, Size count, Size first = 0) {
  if constexpr (Height > 1 && Panels == kScanPanels) {
    if (count < Height) return keys_of_cell<ByDots, Height - 1>(s, rows, count);
  }
  for (; first + Panels <= s.cell.n_panels; first += Panels)
    keys_of_block<ByDots, Height, Panels>(s, rows, first);
  if constexpr (Panels > 1) keys_of_cell<ByDots, Height, Panels - 1>(s, rows, count, first);
}

/// The last lane of `first`, and then all but the last of `second`. A load from that place would
/// wait for the two stores before it.
template <Size... Lanes>
inline Vec<double> shifted_up(Vec<double> first, Vec<double> second) {
  if constexpr (sizeof...(Lanes) + 1 < kLanes<double>) {
    return shifted_up<Lanes..., sizeof...(Lanes)>(first, second);
  } else {
#ifdef __clang__
    return __builtin_shufflevector(first, second, kLanes<double> - 1, (kLanes<double> + Lanes)...);
#else
    return __builtin_shuffle(first, second,
                             Vec<std::int64_t>{kLanes<double> - 1, (kLanes<double> + Lanes)...});
#endif
  }
}

/// Without a branch: every entry behind the new one takes its predecessor's place.
inline void insert_candidate(const CandidateLists& lists, Size list, float key, std::int32_t id) {
  // An entry with a key of 0 would be subnormal, and some libraries have those read as 0.
  const std::uint64_t upper = same_bits<std::uint32_t>(key + 1e-37f);
  const Vec<double> entry =
      broadcast(same_bits<double>(upper << 32 | static_cast<std::uint32_t>(id)));
  double* entries = lists.entries + list * lists.step;
  Vec<double> lower = entry;
  for (Size at = 0, size = lists.size; at < size; at += kLanes<double>) {
    const Vec<double> own = load(entries + at);
    store(entries + at, smaller(larger(entry, shifted_up(lower, own)), own));
    lower = own;
  }
}

inline void note_worst(const CandidateLists& lists, Size list) {
  const auto last = same_bits<std::uint64_t>(lists.entries[list * lists.step + lists.size - 1]);
  lists.worst[list] =
      smaller(same_bits<float>(static_cast<std::uint32_t>(last >> 32)), __FLT_MAX__);
}

/// Calls `take` with each slot for which `bits_at` of its vector has the bit set.
template <class Bits, class Take>
inline void for_slots(Size n_slots, const Bits& bits_at, const Take& take) {
  for (Size first = 0; first < n_slots; first += 64) {
    std::uint64_t bits = 0;
    for (Size at = first; at < smaller(n_slots, first + 64); at += kLanes<float>)
      bits |= std::uint64_t{bits_at(at)} << (at - first);
    for (; bits != 0; bits &= bits - 1) take(first + __builtin_ctzll(bits));
  }
}

/// A bound with at least `count` of the keys at or below it, and not many more, by bisection.
inline float bound_for(const float* keys, Size n_slots, Size count) {
  Vec<float> most = {};
  for (Size at = 0; at < n_slots; at += kLanes<float>)
    most = load(keys + at) < __FLT_MAX__ ? larger(most, load(keys + at)) : most;
  float low = 0;
  float high = largest_lane(most);
  for (int round = 0; round < 6; ++round) {
    const float middle = 0.5f * (low + high);
    Vec<std::int32_t> below = {};
    for (Size at = 0; at < n_slots; at += kLanes<float>) below -= load(keys + at) <= middle;
    const bool is_enough = sum_lanes<std::int32_t>(below) >= count;
    high = is_enough ? middle : high;
    low = is_enough ? low : middle;
  }
  return high;
}

inline void offer_keys(const CellScan& s, Size query, const float* keys) {
  const Size n_slots = s.cell.n_panels * kCellPanel;
  const CandidateLists lists = s.lists;
  float worst = lists.worst[query];
  if (worst == __FLT_MAX__) worst = bound_for(keys, n_slots, lists.size);
  for_slots(
      n_slots, [&](Size at) { return at_most_bits(load(keys + at), broadcast(worst)); },
      [&](Size at) { insert_candidate(lists, query, keys[at], s.cell.ids[at]); });
  note_worst(lists, query);

  const Answers answers = s.answers;
  if (!answers.lists.entries) return;
  const auto wanted = [&](Size at) {
    return at_most_bits(load(keys + at) + load(answers.closed + at),
                        load(answers.lists.worst + at));
  };
  for_slots(n_slots, wanted, [&](Size at) {
    insert_candidate(answers.lists, at, keys[at], answers.query_ids[query]);
    note_worst(answers.lists, at);
  });
}

template <bool ByDots>
void scan_cell(const CellScan& s) {
  static_assert(kScanHeight < kScanScratch);
  const Size n_slots = s.cell.n_panels * kCellPanel;
  float* keys = s.scratch + n_slots;
  const RoundedRow origin{s.origin.steps, s.origin.unit, 0};
  keys_of_cell<ByDots>(s, {&origin, s.cell.half_norms, s.scratch}, 1);
  for (Size first = 0; first < s.n_chosen; first += kScanHeight) {
    const Size count = smaller<Size>(kScanHeight, s.n_chosen - first);
    RoundedRow queries[kScanHeight] = {};
    for (Size i = 0; i < count; ++i) {
      queries[i] = s.queries[s.chosen[first + i]];
      queries[i].half_norm += s.excess[first + i];
    }
    keys_of_cell<ByDots>(s, {queries, s.scratch, keys}, count);
    for (Size i = 0; i < count; ++i) offer_keys(s, s.chosen[first + i], keys + i * n_slots);
  }
}

}  // namespace

template <>
const Cells& compiled<Cells, kLevel>() {
  static constexpr Cells table{rounded_difference, scan_cell<false>, scan_cell<true>};
  return table;
}

}  // namespace lowdim::kernels
