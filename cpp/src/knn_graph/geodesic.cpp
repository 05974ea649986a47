#include "lowdim/geodesic.hpp"

#include <algorithm>

#include "base/magnitude.hpp"
#include "base/row_ids.hpp"
#include "graph/components.hpp"
#include "graph/shortest_paths.hpp"
#include "lowdim/neighbor_graph.hpp"

namespace lowdim {

Geodesics::Geodesics(const Adjacency& graph, const Context& context)
    : n_parts_(connected_components(graph, context).count) {
  const Adjacency both_ways = symmetrized(graph, context);
  const RowIds order = breadth_first(both_ways, context);
  Adjacency local = renumbered(both_ways, order, context);
  const double factor = unit_factor(*std::max_element(local.values.begin(), local.values.end()));
  for (double& length : local.values) length *= factor;
  unit_ = 1 / factor;
  nodes_ = positions_in(order);
  graph_ = std::make_shared<const Adjacency>(std::move(local));
}

Geodesics::Geodesics(const Rows& points, Index n_neighbors, const Context& context) {
  const NeighborGraph graph(points, {n_neighbors, Metric(), Exactness::always}, context);
  *this = Geodesics(graph.edges(), context);
  nodes_ = picked(nodes_, graph.nodes());
}

MatrixF Geodesics::from(const RowIds& sources, const Context& context) const {
  MatrixF out(sources.size(), nodes_.size());
  const auto edges = [&graph = *graph_](RowId node, const auto& visit) {
    for (Index edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
      visit(graph.targets[edge], graph.values[edge]);
    }
  };
  const auto body = [&](Index at, Index) {
    const std::vector<double> distances =
        shortest_paths(graph_->size(), nodes_.at(sources[at]), edges, context);
    for (Index point = 0; point < out.cols(); ++point) {
      out(at, point) = static_cast<float>(distances[nodes_[point]]);
    }
  };
  context.parallel_for(out.rows(), 1, body, "shortest paths");
  return out;
}

}  // namespace lowdim
