#include "neighbor_map/graph.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/row_ids.hpp"
#include "distance/source.hpp"
#include "neighbor_map/affinities.hpp"
#include "neighbors/copies.hpp"
#include "neighbors/method.hpp"

namespace lowdim::neighbor_map {

DistinctRows::DistinctRows(const Rows& rows, Metric metric, const Context& context)
    : all(rows), metric(metric), nodes(first_copies(metric.view(rows), context)) {
  for (RowId row = 0; row < rows.rows(); ++row) {
    if (nodes[row] == row) ids.push_back(row);
    nodes[row] = nodes[row] == row ? static_cast<RowId>(ids.size()) - 1 : nodes[nodes[row]];
  }
}

Rows rows_among(const Rows& rows, Metric metric, const RowIds& ids, Matrix& storage) {
  const auto count = static_cast<Index>(ids.size());
  if (count == rows.rows()) return rows;
  if (!metric.is_precomputed()) return rows.subset(ids);
  storage.resize(count, count);
  for (Index at = 0; at < count; ++at) {
    storage.row(at) = rows.block(ids[at], ids[at] + 1)(0, ids);
  }
  return storage;
}

NeighborIndex map_index(const Rows& points, Metric metric, Index n_neighbors, std::uint64_t seed,
                        const Context& context) {
  return {points, {metric, Exactness::automatic, n_neighbors, seed}, context};
}

Adjacency measured_graph(const DistinctRows& rows, const Rows& edges, Index n_neighbors,
                         const Context& context) {
  const auto distances = make_distances(rows.all, rows.metric, rows.ids, context);
  constexpr Index chunk = 64;
  std::vector<Adjacency> parts(rows.size() / chunk + 1);
  const auto body = [&](Index begin, Index end) {
    std::vector<Rows::Entry> entries;
    std::vector<std::pair<double, RowId>> near;
    for (Index node = begin; node < end; ++node) {
      const RowId row = rows.ids[node];
      edges.read_nonzeros(row, entries);
      RowIds others;
      for (const Rows::Entry& entry : entries) {
        if (rows.nodes[entry.column] != node) others.push_back(rows.ids[rows.nodes[entry.column]]);
      }
      std::sort(others.begin(), others.end());
      others.erase(std::unique(others.begin(), others.end()), others.end());
      if (others.empty()) others = rows.ids;
      near.clear();
      const DistanceSource::Block own = distances->block(RowIds{row});
      for (Index first = 0; first < static_cast<Index>(others.size()); first += chunk) {
        context.poll();
        const IdRange some = part_of(others, first, std::min<Index>(first + chunk, others.size()));
        const Matrix lengths = distances->between(own, distances->block(some));
        for (Index at = 0; at < some.size(); ++at) {
          if (some[at] == row || std::isnan(lengths(at))) continue;
          near.emplace_back(lengths(at) / distances->factor(), rows.nodes[some[at]]);
        }
      }
      std::sort(near.begin(), near.end());
      near.resize(std::min<std::size_t>(near.size(), n_neighbors));
      for (const auto& [length, other] : near) parts[begin / chunk].add(other, length);
      parts[begin / chunk].end_row();
    }
  };
  context.parallel_for(rows.size(), chunk, body, "neighbours");
  Adjacency graph;
  for (const Adjacency& part : parts) graph.append(part);
  return graph;
}

std::vector<RowIds> classes_of(const DistinctRows& rows, const RowIds& labels) {
  std::map<RowId, std::size_t> positions;
  std::vector<RowIds> classes;
  for (const RowId row : rows.ids) {
    if (labels[row] < 0) continue;
    const std::size_t at = positions.emplace(labels[row], classes.size()).first->second;
    classes.resize(positions.size());
    classes[at].push_back(row);
  }
  return classes;
}

Adjacency with_classes(const Adjacency& probabilities, const DistinctRows& rows, Index n_neighbors,
                       const NeighborMapOptions& options, const Context& context) {
  // The rows of all the classes' graphs, and for each node its own among them.
  Adjacency within;
  RowIds lines(rows.size(), -1);
  for (const RowIds& members : classes_of(rows, options.labels)) {
    const Index count = std::min(n_neighbors, static_cast<Index>(members.size()) - 1);
    if (count == 0) continue;
    Matrix storage;
    const Rows points = rows_among(rows.all, rows.metric, members, storage);
    Adjacency own = as_graph(
        map_index(points, rows.metric, count, options.seed, context).search_self(count, context));
    for (RowId& target : own.targets) target = rows.nodes[members[target]];
    for (Index at = 0; at < own.size(); ++at) {
      lines[rows.nodes[members[at]]] = static_cast<RowId>(within.size() + at);
    }
    within.append(own);
  }
  to_probabilities(within, affinity_power(rows.metric), kPerplexityShare, context);

  Adjacency mixed;
  for (Index node = 0; node < rows.size(); ++node) {
    poll_now_and_then(node, context);
    const auto add_row = [&](const Adjacency& graph, Index line, double share) {
      for (Index edge = graph.offsets[line]; edge < graph.offsets[line + 1] && share > 0; ++edge) {
        const auto listed = std::find(mixed.targets.begin() + mixed.offsets.back(),
                                      mixed.targets.end(), graph.targets[edge]);
        if (listed == mixed.targets.end()) {
          mixed.add(graph.targets[edge], share * graph.values[edge]);
        } else {
          mixed.values[listed - mixed.targets.begin()] += share * graph.values[edge];
        }
      }
    };
    const double share = lines[node] < 0 ? 0 : class_share(options.label_weight);
    add_row(probabilities, node, 1 - share);
    if (share > 0) add_row(within, lines[node], share);
    mixed.end_row();
  }
  return mixed;
}

}  // namespace lowdim::neighbor_map
