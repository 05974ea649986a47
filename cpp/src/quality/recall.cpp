#include "quality/recall.hpp"

#include "neighbors/method.hpp"

namespace lowdim {
namespace {

double recall_of(IdRange known, IdRange on_map) {
  const IdRange own = known.head(on_map.size());
  return share_known(own, on_map, own.size());
}

}  // namespace

double share_known(IdRange known, IdRange found, Index count) {
  Index shared = 0;
  for (const RowId row : found.head(count))
    shared += std::count(known.begin(), known.end(), row) > 0;
  return static_cast<double>(shared) / static_cast<double>(std::max<Index>(count, 1));
}

Vector row_recall(const Adjacency& known, const Adjacency& on_map) {
  return Vector::NullaryExpr(known.size(),
                             [&](Index row) { return recall_of(known.row(row), on_map.row(row)); });
}

Vector row_recall(const Adjacency& graph, const RowIds& probes, const NeighborIndex& map,
                  Index count, const Context& context) {
  count = std::min(count + 1, map.points().rows());
  const Adjacency on_map =
      as_graph(without_own(map.search(map.points().subset(probes), count, context), probes));
  return Vector::NullaryExpr(
      on_map.size(), [&](Index at) { return recall_of(graph.row(probes[at]), on_map.row(at)); });
}

}  // namespace lowdim
