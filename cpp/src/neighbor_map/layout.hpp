#pragma once

#include "neighbor_map/levels.hpp"

// The arrangement that a map starts from and keeps.

namespace lowdim::neighbor_map {

/// NNDP's map of the coarsest graph's `seeds`. It is centred, with a root-mean-square radius of 1.
/// It learns nothing from the `outliers`.
MatrixF layout_of_rows(const Rows& rows, const NeighborGraph& graph, const RowIds& seeds,
                       const RowIds& outliers, const NeighborMapOptions& options,
                       const Context& context);

/// A layout of `graph` alone. Of `hint` there is left only what varies slowly along the graph, such
/// as the places of its separate parts.
MatrixF layout_of_graph(const Adjacency& graph, const MatrixF& hint, Random random,
                        const Context& context);

/// An earlier map as the guide of a new one.
class EarlierMap {
 public:
  /// A node that `init` lacks starts among its neighbours, and is not held there.
  EarlierMap(const Matrix& init, const NeighborGraph& graph, const Context& context);

  const Guide& guide() const { return guide_; }

  /// `map` shifted and scaled onto the earlier one, unless that has quite another size.
  Matrix in_own_frame(const Matrix& map) const;

 private:
  Matrix places_;
  RowIds placed_;
  Guide guide_;
};

}  // namespace lowdim::neighbor_map
