#include "knn/graph.hpp"

#include <algorithm>
#include <numeric>

namespace lowdim {
namespace {

/// Strongly connected components by Tarjan's algorithm, with a stack of its own.
Labels strong_components(const Adjacency& graph) {
  const Index size = graph.size();
  Labels labels{RowIds(size, -1)};
  // 0 until a row is seen, then its time of discovery, and the largest value once it has a label.
  RowIds times(size, 0);
  struct Visit {
    RowId row;
    RowId lowest;
    Index edge;
  };
  std::vector<Visit> path;
  RowIds open;
  RowId clock = 0;
  const auto enter = [&](RowId row) {
    times[row] = ++clock;
    path.push_back({row, clock, graph.offsets[row]});
    open.push_back(row);
  };
  for (RowId root = 0; root < size; ++root) {
    if (times[root] == 0) enter(root);
    while (!path.empty()) {
      Visit& top = path.back();
      if (top.edge < graph.offsets[top.row + 1]) {
        const RowId next = graph.targets[top.edge++];
        if (times[next] == 0) {
          enter(next);
        } else {
          top.lowest = std::min(top.lowest, times[next]);
        }
        continue;
      }
      const Visit done = top;
      path.pop_back();
      if (!path.empty()) path.back().lowest = std::min(path.back().lowest, done.lowest);
      if (done.lowest != times[done.row]) continue;
      for (RowId member = -1; member != done.row; open.pop_back()) {
        member = open.back();
        labels.of_row[member] = static_cast<RowId>(labels.count);
        times[member] = std::numeric_limits<RowId>::max();
      }
      ++labels.count;
    }
  }
  return labels;
}

}  // namespace

Adjacency neighbor_graph(const Neighbors& neighbors, Index count) {
  const Index size = neighbors.indices.rows();
  Adjacency graph;
  graph.offsets.resize(size + 1);
  graph.targets.resize(size * count);
  graph.values.resize(size * count);
  for (Index row = 0; row < size; ++row) {
    graph.offsets[row + 1] = (row + 1) * count;
    std::copy_n(&neighbors.indices(row, 0), count, &graph.targets[row * count]);
    std::copy_n(&neighbors.distances(row, 0), count, &graph.values[row * count]);
  }
  return graph;
}

std::vector<RowIds> Labels::members() const {
  std::vector<RowIds> lists(count);
  for (RowId row = 0; row < static_cast<RowId>(of_row.size()); ++row) {
    if (of_row[row] >= 0) lists[of_row[row]].push_back(row);
  }
  return lists;
}

Labels connected_components(const Adjacency& graph) {
  RowIds parents(graph.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](RowId row) {
    while (parents[row] != row) row = parents[row] = parents[parents[row]];
    return row;
  };
  for (RowId row = 0; row < graph.size(); ++row) {
    RowId own = root(row);
    for (const RowId target : graph.row(row)) {
      const RowId other = root(target);
      parents[std::max(own, other)] = std::min(own, other);
      own = std::min(own, other);
    }
  }
  Labels labels{RowIds(graph.size())};
  for (RowId row = 0; row < graph.size(); ++row) {
    labels.of_row[row] =
        parents[row] == row ? static_cast<RowId>(labels.count++) : labels.of_row[parents[row]];
  }
  return labels;
}

Labels closed_classes(const Adjacency& graph) {
  Labels labels = strong_components(graph);
  RowIds numbers(labels.count, 0);
  for (Index row = 0; labels.count > 1 && row < graph.size(); ++row) {
    for (const RowId target : graph.row(row)) {
      if (labels.of_row[target] != labels.of_row[row]) numbers[labels.of_row[row]] = -1;
    }
  }
  labels.count = 0;
  for (RowId& number : numbers) {
    if (number == 0) number = static_cast<RowId>(labels.count++);
  }
  for (RowId& label : labels.of_row) label = numbers[label];
  return labels;
}

void open_closed_classes(Adjacency& graph) {
  // Each round joins every closed class with the rows that point into it.
  for (Labels closed = closed_classes(graph); closed.count > 1; closed = closed_classes(graph)) {
    std::vector<Edge> added;
    for (RowId row = 0; row < graph.size(); ++row) {
      if (closed.of_row[row] >= 0) continue;
      for (Index edge = graph.offsets[row]; edge < graph.offsets[row + 1]; ++edge) {
        const RowId target = graph.targets[edge];
        if (closed.of_row[target] >= 0) added.push_back({target, row, graph.values[edge]});
      }
    }
    if (added.empty()) return;
    graph = with_edges(graph, std::move(added));
  }
}

}  // namespace lowdim
