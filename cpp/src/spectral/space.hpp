#pragma once

#include <mutex>

#include "lowdim/atlas.hpp"
#include "spectral/finder.hpp"

namespace lowdim::spectral {

/// The anchors of one chart, at one end of the map, in the space in which they are searched.
class Space {
 public:
  Space(const Rows& anchors, Whitening whitening)
      : anchors_(anchors), whitening_(std::move(whitening)) {}

  const Rows& anchors() const { return anchors_; }

  /// Built on first use.
  const Finder& finder(const Context& context) const;

  RowIds nearest_anchors(const Points& rows, const Context& context) const;

  /// The combination of `to`'s anchors whose weights rebuild each row from these anchors.
  Matrix carry(const Points& rows, const Space& to, const AtlasParts& settings,
               const Context& context) const;

  /// One column, as in `Atlas::novelty`.
  Matrix novelty(const Points& rows, Index n_neighbors, const Context& context) const;

 private:
  Queries queries_of(const Points& rows, const Context& context) const;

  Rows anchors_;
  Whitening whitening_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<Finder> finder_;
};

}  // namespace lowdim::spectral
