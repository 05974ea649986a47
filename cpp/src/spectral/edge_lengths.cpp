#include <algorithm>

#include "base/require.hpp"
#include "base/row_ids.hpp"
#include "distance/source.hpp"
#include "lowdim/spectral.hpp"

namespace lowdim {

Neighbors nearest_along_edges(const Rows& rows, Metric metric, const std::vector<Index>& offsets,
                              const RowIds& targets, Index n_neighbors, const Context& context) {
  const Index size = rows.rows();
  require(size > 0 && static_cast<Index>(offsets.size()) == size + 1 && offsets[0] == 0 &&
              std::is_sorted(offsets.begin(), offsets.end()) &&
              offsets.back() == static_cast<Index>(targets.size()),
          "neighbors must have a list of edges for each of the ", size, " rows.");
  require(
      std::all_of(targets.begin(), targets.end(), [&](RowId id) { return id >= 0 && id < size; }),
      "neighbors holds an index outside the ", size, " rows.");
  require(n_neighbors >= 1, "n_neighbors must be at least 1, got ", n_neighbors, ".");
  const RowIds ids = all_rows(size);
  const std::unique_ptr<DistanceSource> source = make_distances(rows, metric, ids, context);
  Neighbors found{Matrix::Zero(size, n_neighbors), RowMajor<RowId>(size, n_neighbors)};
  context.parallel_for(size, 64, [&](Index begin, Index end) {
    std::vector<std::pair<double, RowId>> edges;
    for (Index row = begin; row < end; ++row) {
      found.indices.row(row).setConstant(ids[row]);
      const IdRange others = part_of(targets, offsets[row], offsets[row + 1]);
      if (others.size() == 0) continue;
      const Matrix lengths =
          source->between(source->block(part_of(ids, row, row + 1)), source->block(others));
      edges.clear();
      for (Index at = 0; at < others.size(); ++at) {
        if (others[at] != row && lengths(0, at) >= 0)
          edges.emplace_back(lengths(0, at) / source->factor(), others[at]);
      }
      std::sort(edges.begin(), edges.end());
      for (Index at = 0; at < std::min(n_neighbors, static_cast<Index>(edges.size())); ++at) {
        found.distances(row, at) = edges[at].first;
        found.indices(row, at) = edges[at].second;
      }
    }
  });
  return found;
}

}  // namespace lowdim
