#pragma once

#include <mutex>
#include <optional>

#include "lowdim/atlas.hpp"
#include "prepare/stable_index.hpp"

namespace lowdim {

/// The anchors of one chart, at one end of the map, in the space in which they are searched.
class AnchorSet {
 public:
  /// `index`, if a fit has left one, is that of the whitened anchors.
  AnchorSet(const Rows& anchors, Whitening whitening, std::optional<StableIndex> index = {})
      : anchors_(anchors), whitening_(std::move(whitening)), index_(std::move(index)) {}

  const Rows& anchors() const { return anchors_; }

  /// Built on first use.
  const StableIndex& index(const Context& context) const;

  RowIds nearest_anchors(const Points& rows, const Context& context) const;

  /// The combination of `to`'s anchors whose weights rebuild each row from these anchors.
  Matrix carry(const Points& rows, const AnchorSet& to, const AtlasParts& settings,
               const Context& context) const;

  /// One column, as in `Atlas::novelty`.
  Matrix novelty(const Points& rows, Index n_neighbors, const Context& context) const;

 private:
  Queries queries_of(const Points& rows, const Context& context) const;

  Rows anchors_;
  Whitening whitening_;
  mutable std::mutex mutex_;
  mutable std::optional<StableIndex> index_;
};

}  // namespace lowdim
