#include "neighbor_map/probabilities.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/row_ids.hpp"
#include "knn_graph/affinities.hpp"
#include "knn_graph/gaps.hpp"
#include "neighbors/lazy_index.hpp"
#include "neighbors/method.hpp"

namespace lowdim::neighbor_map {

Adjacency as_probabilities(Adjacency lists, Metric metric, const Context& context) {
  const auto body = [&](Index begin, Index end) {
    for (Index node = begin; node < end; ++node) {
      auto values = lists.row_values(node);
      const Index count = count_related(values, metric);
      to_probabilities(values.head(count), affinity_power(metric), kPerplexityShare);
      values.tail(values.size() - count).setZero();
    }
  };
  context.parallel_for(lists.size(), 256, body, "affinities");
  return lists;
}

void cut_loose(Adjacency& probabilities, const RowIds& outliers) {
  for (const RowId node : outliers) {
    const IdRange near = probabilities.row(node);
    for (Index at = 0; at < near.size(); ++at) {
      if (!std::binary_search(outliers.begin(), outliers.end(), near[at]))
        probabilities.row_values(node)[at] = 0;
    }
  }
}

std::vector<RowIds> classes_of(const NeighborGraph& graph, const RowIds& labels) {
  std::map<RowId, std::size_t> positions;
  std::vector<RowIds> classes;
  for (RowId node = 0; node < graph.n_nodes(); ++node) {
    const RowId label = labels[graph.distinct()[node]];
    if (label < 0) continue;
    const std::size_t at = positions.emplace(label, classes.size()).first->second;
    classes.resize(positions.size());
    classes[at].push_back(node);
  }
  return classes;
}

Adjacency with_classes(const Adjacency& probabilities, const Rows& rows, const NeighborGraph& graph,
                       const NeighborMapOptions& options, const Context& context) {
  // The lists of all the classes' graphs, and for each node its own among them.
  Adjacency within;
  RowIds lines(graph.n_nodes(), -1);
  const Index n_neighbors = graph.n_neighbors();
  for (const RowIds& members : classes_of(graph, options.labels)) {
    const Index count = std::min(n_neighbors, count_of(members) - 1);
    if (count == 0) continue;
    const NeighborIndex index =
        index_of(rows, picked(graph.distinct(), members),
                 bounded_search(options.metric, count, options.seed), context);
    Adjacency own = as_graph(index.search_self(count, context));
    own.targets = picked(members, std::move(own.targets));
    for (Index at = 0; at < own.size(); ++at)
      lines[members[at]] = static_cast<RowId>(within.size() + at);
    within.append(own);
  }
  to_probabilities(within, affinity_power(options.metric), kPerplexityShare, context);

  Adjacency mixed;
  for (Index node = 0; node < graph.n_nodes(); ++node) {
    poll_now_and_then(node, context);
    const auto add_row = [&](const Adjacency& lists, Index line, double share) {
      for (Index edge = lists.offsets[line]; edge < lists.offsets[line + 1] && share > 0; ++edge) {
        const auto listed = std::find(mixed.targets.begin() + mixed.offsets.back(),
                                      mixed.targets.end(), lists.targets[edge]);
        if (listed == mixed.targets.end()) {
          mixed.add(lists.targets[edge], share * lists.values[edge]);
        } else {
          mixed.values[listed - mixed.targets.begin()] += share * lists.values[edge];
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
