#pragma once

#include "neighbor_map/coarsening.hpp"
#include "neighbor_map/descent.hpp"

namespace lowdim::neighbor_map {

/// A graph of probabilities and its coarser forms, which are mapped from the coarsest down.
class Levels {
 public:
  Levels(Adjacency probabilities, const MapPlan& plan, Random random, const Context& context);

  const Adjacency& coarsest() const { return coarser_.empty() ? finest_ : coarser_.back().graph; }

  /// For each node of the coarsest graph, the node around which it has formed.
  RowIds seeds() const;

  /// `layout` places the coarsest graph, and is centred with a radius of 1. The graphs are used up.
  Descent draw(const MatrixF& layout, const Context& context) &&;

 private:
  const MapPlan& plan_;
  Random random_;
  Adjacency finest_;
  std::vector<Coarsening> coarser_;
};

/// Centred, and scaled to a root-mean-square radius of 1.
MatrixF unit_sized(MatrixF places);

}  // namespace lowdim::neighbor_map
