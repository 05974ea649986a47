#include "kernels/cell_scan.hpp"

#include "kernels/simd/vector.hpp"

namespace lowdim::kernels {
namespace {

constexpr Size kPanelVectors = kCellPanel / kLanes<float>;
/// The vectors of sums that stay in registers.
constexpr int kScanSums = kPanelVectors == 1 ? 16 : 12;
constexpr int kScanHeight = kPanelVectors == 1 ? 8 : kScanSums / kPanelVectors;

/// Without a branch: every entry behind the new one takes its predecessor's place.
inline void insert_candidate(float* keys, std::int32_t* ids, Size size, float key,
                             std::int32_t id) {
  constexpr Size lanes = kLanes<float>;
  const Vec<float> new_key = broadcast(key);
  const Vec<std::int32_t> new_id = broadcast(id);
  for (Size at = (size - 1) / lanes * lanes; at >= 0; at -= lanes) {
    const Vec<float> own = load(keys + at);
    const Vec<float> before = load(keys + at - 1);
    const Vec<std::int32_t> moved = new_key < before ? load(ids + at - 1) : new_id;
    store(ids + at, new_key < own ? moved : load(ids + at));
    store(keys + at, smaller(larger(new_key, before), own));
  }
}

/// Writes query - centroid, and returns half its squared length.
inline float centre_query(const float* query, const float* centroid, Size width, float* out) {
  Vec<float> squares = {};
  Size c = 0;
  for (; c + kLanes<float> <= width; c += kLanes<float>) {
    const Vec<float> step = load(query + c) - load(centroid + c);
    store(out + c, step);
    squares += step * step;
  }
  float sum = sum_lanes<float>(squares);
  for (; c < width; ++c) {
    out[c] = query[c] - centroid[c];
    sum += out[c] * out[c];
  }
  return 0.5f * sum;
}

/// Offers the points of a panel whose bits are set.
[[gnu::noinline]] void offer_points(const CellScan& s, Size query, const float* found,
                                    const std::int32_t* ids, unsigned bits) {
  float* keys = s.lists.keys + query * s.lists.step;
  for (; bits != 0; bits &= bits - 1) {
    const int at = __builtin_ctz(bits);
    insert_candidate(keys, s.lists.ids + query * s.lists.step, s.lists.size, found[at], ids[at]);
  }
}

/// `Height` queries, whose half norms are `own` and whose coordinates are in the scratch space,
/// against `Panels` panels from `first` on.
template <int Height, int Panels>
void scan_panels(const CellScan& s, const std::int32_t* chosen, const float* own, Size first) {
  constexpr Size lanes = kLanes<float>;
  const Size width = s.width;
  const float* rows = s.scratch;
  const float* points = s.cell.panels + first * width * kCellPanel;
  Vec<float> dots[Panels][Height][kPanelVectors] = {};
  for (Size c = 0; c < width; ++c) {
#pragma GCC unroll 8
    for (int i = 0; i < Height; ++i) {
      const Vec<float> value = broadcast(rows[i * width + c]);
#pragma GCC unroll 4
      for (int p = 0; p < Panels; ++p) {
#pragma GCC unroll 4
        for (Size v = 0; v < kPanelVectors; ++v) {
          dots[p][i][v] += value * load(points + (p * width + c) * kCellPanel + v * lanes);
        }
      }
    }
  }
#pragma GCC unroll 4
  for (int p = 0; p < Panels; ++p) {
    const Size slot = (first + p) * kCellPanel;
    alignas(64) float keys[Height][kCellPanel];
    unsigned better[Height];
    unsigned any = 0;
#pragma GCC unroll 8
    for (int i = 0; i < Height; ++i) {
      const float worst = s.lists.keys[chosen[i] * s.lists.step + s.lists.size - 1];
      unsigned worse = 0;
#pragma GCC unroll 4
      for (Size v = 0; v < kPanelVectors; ++v) {
        const Vec<float> key = load(s.cell.half_norms + slot + v * lanes) - dots[p][i][v] + own[i];
        store(keys[i] + v * lanes, key);
        worse |= at_most_bits(broadcast(worst), key) << (v * lanes);
      }
      better[i] = ~worse & ((1u << kCellPanel) - 1);
      any |= unsigned{better[i] != 0} << i;
    }
    for (; any != 0; any &= any - 1) {
      const int i = __builtin_ctz(any);
      offer_points(s, chosen[i], keys[i], s.cell.ids + slot, better[i]);
    }
  }
}

/// Few queries take several panels at once, so that no sum waits for its last term.
template <int Height>
void scan_rows(const CellScan& s, const std::int32_t* chosen, const float* own) {
  constexpr int fitting = kScanSums / (Height * kPanelVectors);
  constexpr int together = fitting >= 4 ? 4 : fitting >= 2 ? 2 : 1;
  Size panel = 0;
  for (; panel + together <= s.cell.n_panels; panel += together)
    scan_panels<Height, together>(s, chosen, own, panel);
  for (; panel < s.cell.n_panels; ++panel) scan_panels<Height, 1>(s, chosen, own, panel);
}

template <int Most>
void scan_some(const CellScan& s, const std::int32_t* chosen, const float* own, Size count) {
  if (count == Most) return scan_rows<Most>(s, chosen, own);
  if constexpr (Most > 1) scan_some<Most - 1>(s, chosen, own, count);
}

void scan_cell(const CellScan& s) {
  for (Size first = 0; first < s.n_chosen; first += kScanHeight) {
    const Size count = smaller<Size>(kScanHeight, s.n_chosen - first);
    float own[kScanHeight] = {};
    for (Size i = 0; i < count; ++i) {
      own[i] = centre_query(s.queries + s.chosen[first + i] * s.width, s.cell.centroid, s.width,
                            s.scratch + i * s.width);
    }
    scan_some<kScanHeight>(s, s.chosen + first, own, count);
  }
}

}  // namespace

template <>
const Cells& compiled<Cells, kLevel>() {
  static constexpr Cells table{scan_cell};
  return table;
}

}  // namespace lowdim::kernels
