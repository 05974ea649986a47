#include "graph/components.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace lowdim {
namespace {

/// Strongly connected components by Tarjan's algorithm, with a stack of its own.
Labels strong_components(const Adjacency& graph, const Context& context) {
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
    poll_now_and_then(clock, context);
    // A glance at all the targets at once lets their reads from memory overlap.
    RowId lowest = clock;
    for (const RowId target : graph.row(row)) {
      __builtin_prefetch(graph.row(target).first);
      __builtin_prefetch(graph.row(target).last);
      lowest = std::min(lowest, times[target] == 0 ? clock : times[target]);
    }
    path.push_back({row, lowest, graph.offsets[row]});
    open.push_back(row);
  };
  for (RowId root = 0; root < size; ++root) {
    if (times[root] == 0) enter(root);
    while (!path.empty()) {
      Visit& top = path.back();
      // Targets seen since the glance are later than the row, so they cannot lower it.
      const Index end = graph.offsets[top.row + 1];
      while (top.edge < end && times[graph.targets[top.edge]] != 0) ++top.edge;
      if (top.edge < end) {
        enter(graph.targets[top.edge++]);
        continue;
      }
      const Visit done = top;
      poll_now_and_then(done.row, context);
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

Labels connected_components(const Adjacency& graph, const Context& context) {
  RowIds parents(graph.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](RowId row) {
    while (parents[row] != row) row = parents[row] = parents[parents[row]];
    return row;
  };
  for (RowId row = 0; row < graph.size(); ++row) {
    if (row % 4096 == 0) context.poll();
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

Labels closed_classes(const Adjacency& graph, const Context& context) {
  Labels labels = strong_components(graph, context);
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

void open_closed_classes(Adjacency& graph, const Context& context) {
  // Each round joins every closed class with the rows that point into it.
  while (true) {
    const Labels closed = closed_classes(graph, context);
    if (closed.count <= 1) return;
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
