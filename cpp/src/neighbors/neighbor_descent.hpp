#pragma once

#include <array>
#include <atomic>

#include "base/aligned_array.hpp"
#include "kernels/short_gram.hpp"
#include "neighbors/cell_search.hpp"

namespace lowdim {

/// Improves lists of neighbours by comparing the neighbours of each point with each other (Dong,
/// Charikar and Li 2011). A list ends a round as the best of all that it was offered, so the order
/// in which the threads work does not matter.
class NeighborDescent {
 public:
  static constexpr Index kLongest = 32;

  /// `lists` hold distinct other points.
  NeighborDescent(const CellSearch& cells, const RowMajor<RowId>& lists, const Context& context);

  void run_round(const Context& context);

  /// Nearest first.
  RowMajor<RowId> lists() const;

 private:
  struct alignas(64) List {
    /// Does nothing if the point is listed already, or is too far.
    void offer(float key, RowId id, Index length);

    std::array<RowId, kLongest> ids;
    std::array<float, kLongest> keys;
    std::uint32_t new_bits;  ///< Of the entries that have not been compared yet.
    std::atomic<bool> is_locked;
  };

  /// For each point, up to `members.cols()` others.
  struct Circles {
    void add(RowId point, RowId other);

    RowMajor<RowId> members;
    RowIds sizes;
  };

  /// The points that each lists or is listed by, among the new or the old entries.
  Circles circles(bool of_new, Index n_listed, Index size, const Context& context);
  /// The keys of the first `n_rows` of `ids` to all of them, above the diagonal.
  void measure(const RowIds& ids, Index n_rows, std::vector<float>& keys) const;
  /// Offers each of `ids` those of the others that it has been measured against.
  void join(const RowIds& ids, Index n_rows, const std::vector<float>& keys, RowIds& chosen);

  Index size() const { return static_cast<Index>(points_.size()); }

  Index width_;
  /// In 16 bits, since the rounds wait for memory. A distance from dot products in float32 would be
  /// no more exact.
  AlignedArray<std::int16_t> rows_;
  std::vector<kernels::ShortPoint> points_;
  RowIds order_;  ///< Cell by cell.
  Index length_;
  std::vector<List> lists_;
  std::vector<std::atomic<float>> worst_;
};

}  // namespace lowdim
