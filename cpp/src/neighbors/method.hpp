#pragma once

#include <algorithm>
#include <limits>
#include <tuple>

#include "lowdim/neighbors.hpp"

namespace lowdim {

/// A way to search. It works on values multiplied by a power of two, `factor`.
class NeighborIndex::Method {
 public:
  explicit Method(double factor) : factor_(factor) {}
  virtual ~Method() = default;
  Method(const Method&) = delete;
  Method& operator=(const Method&) = delete;

  /// Fills `found` with `Shortlist`s of scaled, squared distances. Without queries, each point is
  /// one.
  virtual void search(const Rows* queries, Neighbors& found, const Context& context) const = 0;

  double factor() const { return factor_; }

 private:
  double factor_;
};

std::shared_ptr<NeighborIndex::Method> make_kd_tree(const Rows& points, double factor,
                                                    const Context& context);
std::shared_ptr<NeighborIndex::Method> make_tile_search(const Rows& points, double factor,
                                                        const Context& context);

/// The best candidates so far for one query, by distance and then index, with the worst last.
/// A short list is kept sorted. A long one is a heap that grows from the end, until `finish`.
class Shortlist {
 public:
  Shortlist(double* distances, RowId* ids, Index size)
      : distances_(distances), ids_(ids), last_(size - 1) {}
  Shortlist(Neighbors& found, Index row)
      : Shortlist(found.distances.row(row).data(), found.indices.row(row).data(),
                  found.indices.cols()) {}

  void clear() {
    std::fill_n(distances_, last_ + 1, std::numeric_limits<double>::infinity());
    std::fill_n(ids_, last_ + 1, std::numeric_limits<RowId>::max());
  }

  double worst() const { return distances_[last_]; }

  bool admits(double distance, RowId id) const { return beats(distance, id, last_); }

  void offer(double distance, RowId id) {
    if (!admits(distance, id)) return;
    Index at = last_;
    if (last_ < kLongestSorted) {
      for (; at > 0 && beats(distance, id, at - 1); --at) move(at - 1, at);
    } else {
      for (Index child = 0; (child = 2 * at - last_ - 1) >= 0; at = child) {
        if (child > 0 && beats(distances_[child], ids_[child], child - 1)) --child;
        if (!beats(distance, id, child)) break;
        move(child, at);
      }
    }
    distances_[at] = distance;
    ids_[at] = id;
  }

  void finish() {
    if (last_ < kLongestSorted) return;
    std::vector<std::pair<double, RowId>> entries(last_ + 1);
    for (Index at = 0; at <= last_; ++at) entries[at] = {distances_[at], ids_[at]};
    std::sort(entries.begin(), entries.end());
    for (Index at = 0; at <= last_; ++at) std::tie(distances_[at], ids_[at]) = entries[at];
  }

 private:
  static constexpr Index kLongestSorted = 128;

  void move(Index from, Index to) {
    distances_[to] = distances_[from];
    ids_[to] = ids_[from];
  }

  bool beats(double distance, RowId id, Index at) const {
    return distance < distances_[at] || (distance == distances_[at] && id < ids_[at]);
  }

  double* distances_;
  RowId* ids_;
  Index last_;
};

}  // namespace lowdim
