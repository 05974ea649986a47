#pragma once

#include <algorithm>
#include <limits>

#include "lowdim/neighbors.hpp"

namespace lowdim {

/// A way to search. It works on values multiplied by a power of two, `factor`.
class NeighborIndex::Method {
 public:
  explicit Method(double factor) : factor_(factor) {}
  virtual ~Method() = default;
  Method(const Method&) = delete;
  Method& operator=(const Method&) = delete;

  /// Fills `found` with scaled, squared distances. Without queries, each point is one.
  virtual void search(const Rows* queries, Neighbors& found, const Context& context) const = 0;

  double factor() const { return factor_; }

 private:
  double factor_;
};

std::shared_ptr<NeighborIndex::Method> make_kd_tree(const Rows& points, double factor,
                                                    const Context& context);
std::shared_ptr<NeighborIndex::Method> make_tile_search(const Rows& points, double factor,
                                                        const Context& context);

/// The best candidates so far for one query, sorted by distance and then index.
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
    for (; at > 0 && beats(distance, id, at - 1); --at) {
      distances_[at] = distances_[at - 1];
      ids_[at] = ids_[at - 1];
    }
    distances_[at] = distance;
    ids_[at] = id;
  }

 private:
  bool beats(double distance, RowId id, Index at) const {
    return distance < distances_[at] || (distance == distances_[at] && id < ids_[at]);
  }

  double* distances_;
  RowId* ids_;
  Index last_;
};

}  // namespace lowdim
