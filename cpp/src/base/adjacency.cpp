#include "base/adjacency.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace lowdim {

void Adjacency::append(const Adjacency& other) {
  const Index shift = offsets.back();
  for (Index row = 1; row <= other.size(); ++row) offsets.push_back(shift + other.offsets[row]);
  targets.insert(targets.end(), other.targets.begin(), other.targets.end());
  values.insert(values.end(), other.values.begin(), other.values.end());
}

Adjacency with_edges(const Adjacency& graph, std::vector<Edge> edges) {
  std::stable_sort(edges.begin(), edges.end(),
                   [](const Edge& a, const Edge& b) { return a.from < b.from; });
  Adjacency out;
  out.targets.reserve(graph.targets.size() + edges.size());
  out.values.reserve(graph.targets.size() + edges.size());
  auto next = edges.begin();
  for (Index row = 0; row < graph.size(); ++row) {
    for (Index edge = graph.offsets[row]; edge < graph.offsets[row + 1]; ++edge) {
      out.add(graph.targets[edge], graph.values[edge]);
    }
    for (; next != edges.end() && next->from == row; ++next) out.add(next->to, next->value);
    out.end_row();
  }
  return out;
}

Adjacency stacked(std::vector<Adjacency> parts) {
  if (parts.size() == 1) return std::move(parts[0]);
  std::size_t total = 0;
  for (const Adjacency& part : parts) total += part.targets.size();
  Adjacency graph;
  graph.targets.reserve(total);
  graph.values.reserve(total);
  for (Adjacency& part : parts) graph.append(std::exchange(part, {}));
  return graph;
}

Adjacency first_edges(const Adjacency& graph, Index count) {
  Adjacency out;
  out.targets.reserve(std::min<std::size_t>(graph.targets.size(), count * graph.size()));
  out.values.reserve(out.targets.capacity());
  for (Index row = 0; row < graph.size(); ++row) {
    const Index end = std::min(graph.offsets[row] + count, graph.offsets[row + 1]);
    for (Index at = graph.offsets[row]; at < end; ++at)
      out.add(graph.targets[at], graph.values[at]);
    out.end_row();
  }
  return out;
}

Adjacency transposed(const Adjacency& graph, const Context& context) {
  Adjacency out{std::vector<Index>(graph.size() + 2), RowIds(graph.targets.size()),
                std::vector<double>(graph.targets.size())};
  for (const RowId target : graph.targets) ++out.offsets[target + 2];
  std::partial_sum(out.offsets.begin(), out.offsets.end(), out.offsets.begin());
  const Index last_edge = graph.offsets.back() - 1;
  for (RowId row = 0; row < graph.size(); ++row) {
    poll_now_and_then(row, context);
    for (Index edge = graph.offsets[row]; edge < graph.offsets[row + 1]; ++edge) {
      const Index ahead = out.offsets[graph.targets[std::min(edge + 24, last_edge)] + 1];
      __builtin_prefetch(out.targets.data() + ahead, 1);
      __builtin_prefetch(out.values.data() + ahead, 1);
      const Index at = out.offsets[graph.targets[edge] + 1]++;
      out.targets[at] = row;
      out.values[at] = graph.values[edge];
    }
  }
  out.offsets.pop_back();
  return out;
}

Adjacency symmetrized(const Adjacency& graph, const Context& context) {
  const Adjacency reversed = transposed(graph, context);
  Adjacency out{std::vector<Index>(graph.size() + 1), {}, {}};
  out.targets.reserve(2 * graph.targets.size());
  out.values.reserve(2 * graph.targets.size());
  RowIds last_seen_from(graph.size(), -1);
  Index end = 0;
  for (RowId row = 0; row < graph.size(); ++row) {
    poll_now_and_then(row, context);
    const Index room = end + graph.row(row).size() + reversed.row(row).size();
    out.targets.resize(room);
    out.values.resize(room);
    for (const Adjacency* part : {&graph, &reversed}) {
      for (Index edge = part->offsets[row]; edge < part->offsets[row + 1]; ++edge) {
        // Without a branch, which could not be predicted.
        const RowId target = out.targets[end] = part->targets[edge];
        out.values[end] = part->values[edge];
        end += Index{last_seen_from[target] != row};
        last_seen_from[target] = row;
      }
    }
    out.offsets[row + 1] = end;
  }
  out.targets.resize(end);
  out.values.resize(end);
  return out;
}

RowIds breadth_first(const Adjacency& graph, const Context& context) {
  RowIds order(graph.size());
  std::vector<bool> seen(graph.size());
  Index end = 0;
  const auto reach = [&](RowId row) {
    if (seen[row]) return;
    seen[row] = true;
    order[end++] = row;
  };
  RowId next_root = 0;
  for (Index at = 0; at < graph.size(); ++at) {
    poll_now_and_then(at, context);
    while (at == end) reach(next_root++);
    if (at + 8 < end) __builtin_prefetch(graph.row(order[at + 8]).first);
    for (const RowId target : graph.row(order[at])) reach(target);
  }
  return order;
}

RowIds positions_in(const RowIds& order) {
  RowIds positions(order.size());
  for (RowId at = 0; at < static_cast<RowId>(order.size()); ++at) positions[order[at]] = at;
  return positions;
}

Adjacency renumbered(const Adjacency& graph, const RowIds& order, const Context& context) {
  const RowIds positions = positions_in(order);
  Adjacency out{std::vector<Index>(graph.size() + 1), RowIds(graph.targets.size()),
                std::vector<double>(graph.targets.size())};
  for (Index at = 0; at < graph.size(); ++at) {
    out.offsets[at + 1] = out.offsets[at] + graph.row(order[at]).size();
  }
  context.parallel_for(graph.size(), 2048, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const Index ahead = graph.offsets[order[std::min(row + 8, end - 1)]];
      __builtin_prefetch(graph.targets.data() + ahead);
      __builtin_prefetch(graph.values.data() + ahead);
      Index to = out.offsets[row];
      for (Index at = graph.offsets[order[row]]; at < graph.offsets[order[row] + 1]; ++at, ++to) {
        out.targets[to] = positions[graph.targets[at]];
        out.values[to] = graph.values[at];
      }
    }
  });
  return out;
}

}  // namespace lowdim
