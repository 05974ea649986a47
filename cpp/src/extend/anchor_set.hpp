#pragma once

#include <mutex>
#include <optional>

#include "knn_graph/stable_index.hpp"
#include "lowdim/atlas.hpp"

namespace lowdim {

/// The anchors of one chart, at one end of the map, in the space in which they are searched.
class AnchorSet {
 public:
  /// `index`, if a fit has left one, is that of the whitened anchors.
  AnchorSet(Points anchors, Whitening whitening, Metric metric,
            std::optional<StableIndex> index = {})
      : anchors_(std::move(anchors)),
        whitening_(std::move(whitening)),
        metric_(metric),
        index_(std::move(index)) {}

  const Points& anchors() const { return anchors_; }
  Metric metric() const { return metric_; }

  /// Built on first use.
  const StableIndex& index(const Context& context) const;

  RowIds nearest_anchors(const Points& rows, const Context& context) const;

  /// The combination of `to`'s anchors whose weights rebuild each row from these anchors.
  Matrix carry(const Points& rows, const AnchorSet& to, const AtlasParts& settings,
               const Context& context) const;

  /// One column, as in `Atlas::novelty`, from the anchors' mean distances to their neighbours.
  Matrix novelty(const Points& rows, const Eigen::Ref<const Vector>& spacings,
                 const Context& context) const;

  /// The same from coordinates.
  Matrix novelty(const Points& rows, Index n_neighbors, const Context& context) const;

 private:
  Queries queries_of(const Points& rows, const Context& context) const;

  Points anchors_;
  Whitening whitening_;
  Metric metric_;
  mutable std::mutex mutex_;
  mutable std::optional<StableIndex> index_;
};

}  // namespace lowdim
