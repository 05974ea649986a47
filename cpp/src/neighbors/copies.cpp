#include "neighbors/copies.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/magnitude.hpp"
#include "base/random.hpp"
#include "graph/components.hpp"
#include "neighbors/method.hpp"

namespace lowdim {
namespace {

constexpr double kTight = 1e-2;

std::uint64_t column_key(Index column) {
  return mix_bits(static_cast<std::uint64_t>(column) + 1) | 1;
}

/// Zeros add nothing, so dense and sparse rows hash alike, and so do -0 and 0.
std::uint64_t hash_of(std::uint64_t key, double value) {
  value += 0.0;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  bits = (bits ^ (bits >> 32)) * key;
  return bits ^ (bits >> 29);
}

std::vector<std::uint64_t> row_hashes(const Rows& rows, const Context& context) {
  std::vector<std::uint64_t> hashes(rows.rows());
  std::vector<std::uint64_t> keys(rows.is_sparse() ? 0 : rows.cols());
  for (std::size_t c = 0; c < keys.size(); ++c) keys[c] = column_key(static_cast<Index>(c));
  const Index chunk = rows.is_sparse() ? 256 : rows_per_chunk(rows.cols());
  context.parallel_for(rows.rows(), chunk, [&](Index begin, Index end) {
    std::vector<Rows::Entry> entries;
    RowVector values(rows.is_sparse() ? 0 : rows.cols());
    for (Index row = begin; row < end; ++row) {
      if (rows.is_sparse()) {
        rows.read_nonzeros(row, entries);
      } else {
        rows.read(row, values.data());
      }
      std::uint64_t hash = 0;
      for (const Rows::Entry& entry : entries)
        hash += hash_of(column_key(entry.column), entry.value);
      for (Index c = 0; c < values.size(); ++c) hash += hash_of(keys[c], values[c]);
      hashes[row] = hash;
    }
  });
  return hashes;
}

/// Groups smaller than a list of neighbours show as a jump in its distances.
void merge_before_jumps(const Adjacency& graph, RowIds& firsts) {
  // One or two rows do come that close by chance: on a curve, to one row in a hundred. Unless such
  // groups are far more common than that, the jump must be higher for them.
  Index paired = 0;
  for (Index row = 0; row < graph.size(); ++row) {
    const auto distances = graph.row_values(row);
    paired += distances.size() > 2 && distances[0] <= kTight * distances[2];
  }
  const bool by_chance = paired < 10 + graph.size() / 20;
  for (Index row = 0; row < graph.size(); ++row) {
    const auto distances = graph.row_values(row);
    for (Index count = 1; count < distances.size(); ++count) {
      const double ratio = !by_chance || count > 2 ? kTight : count == 2 ? 1e-3 : 1e-5;
      if (distances[count - 1] > ratio * distances[count]) continue;
      for (Index at = 0; at < count; ++at) firsts[row] = std::min(firsts[row], graph.row(row)[at]);
    }
    firsts[row] = firsts[firsts[row]];
  }
}

/// Larger groups have no neighbours but each other, and so are closed classes of the graph.
void merge_closed_groups(const Rows& points, const Adjacency& graph, RowIds& firsts,
                         const Context& context) {
  std::vector<RowIds> groups = closed_classes(graph, context).members();
  const auto is_bulk = [&](const RowIds& group) {
    return 10 * static_cast<Index>(group.size()) > 9 * graph.size();
  };
  groups.erase(std::remove_if(groups.begin(), groups.end(), is_bulk), groups.end());
  if (groups.empty()) return;

  // Shrink each group to a point, and see how much room that point has.
  RowIds trial = firsts;
  for (const RowIds& group : groups) {
    for (const RowId row : group) trial[row] = group[0];
  }
  const RowIds kept = own_firsts(trial);
  constexpr Index kProbe = 6;
  if (static_cast<Index>(kept.size()) <= 4 * kProbe) return;
  const Rows shrunk = points.subset(kept);
  const NeighborIndex index(shrunk, context);
  const auto around = [&](const RowIds& ids) {
    return without_own(index.search(shrunk.subset(ids), kProbe + 1, context), ids);
  };
  RowIds ids;
  for (const RowIds& group : groups) {
    const auto found = std::lower_bound(kept.begin(), kept.end(), group[0]);
    ids.push_back(static_cast<RowId>(found - kept.begin()));
  }
  const Neighbors own = around(ids);
  for (Index at = 0; at < own.indices.rows(); ++at) ids[at] = own.indices(at, 0);
  const Neighbors next = around(ids);
  RowVector centre(points.cols());
  RowVector row_values(points.cols());
  for (Index at = 0; at < own.indices.rows(); ++at) {
    const RowIds& group = groups[at];
    const double room = std::min(own.distances(at, kProbe - 1), next.distances(at, kProbe - 1));
    points.read(group[0], centre.data());
    const bool tight = std::all_of(group.begin(), group.end(), [&](RowId row) {
      points.read(row, row_values.data());
      return ((row_values - centre) / room).norm() <= kTight;
    });
    if (!tight) continue;
    for (const RowId row : group) firsts[row] = group[0];
  }
}

RowIds first_copies_by(const std::vector<std::uint64_t>& hashes, const Rows& rows,
                       const Context& context) {
  std::vector<Rows::Entry> ours;
  std::vector<Rows::Entry> theirs;
  const auto are_same = [](const Rows::Entry& a, const Rows::Entry& b) {
    return a.column == b.column && a.value == b.value;
  };
  std::uint64_t capacity = 16;
  while (capacity < 2 * hashes.size()) capacity *= 2;
  RowIds table(capacity, -1);
  RowIds firsts(rows.rows());
  for (RowId row = 0; row < rows.rows(); ++row) {
    if (row % 4096 == 0) context.poll();
    const auto equals = [&](RowId other) {
      if (hashes[other] != hashes[row]) return false;
      rows.read_nonzeros(row, ours);
      rows.read_nonzeros(other, theirs);
      return std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end(), are_same);
    };
    std::uint64_t slot = hashes[row] & (capacity - 1);
    while (table[slot] >= 0 && !equals(table[slot])) slot = (slot + 1) & (capacity - 1);
    if (table[slot] < 0) table[slot] = row;
    firsts[row] = table[slot];
  }
  return firsts;
}

}  // namespace

RowIds first_copies(const Rows& rows, const Context& context) {
  return first_copies_by(row_hashes(rows, context), rows, context);
}

DistinctRows distinct_rows(const Rows& rows, const Context& context) {
  const std::vector<std::uint64_t> hashes = row_hashes(rows, context);
  DistinctRows distinct{{}, first_copies_by(hashes, rows, context)};
  for (RowId row = 0; row < rows.rows(); ++row) {
    RowId& node = distinct.nodes[row];
    if (node == row) distinct.ids.push_back(row);
    node = node == row ? static_cast<RowId>(distinct.ids.size()) - 1 : distinct.nodes[node];
    distinct.fingerprint = mix_bits(distinct.fingerprint + hashes[row] + 1);
  }
  return distinct;
}

RowIds own_firsts(const RowIds& firsts) {
  RowIds ids;
  for (RowId row = 0; row < static_cast<RowId>(firsts.size()); ++row) {
    if (firsts[row] == row) ids.push_back(row);
  }
  return ids;
}

RowIds first_near_copies(const Adjacency& graph) {
  RowIds firsts(graph.size());
  std::iota(firsts.begin(), firsts.end(), 0);
  merge_before_jumps(graph, firsts);
  return firsts;
}

RowIds first_near_copies(const Rows& points, const Adjacency& graph, const Context& context) {
  RowIds firsts = first_near_copies(graph);
  merge_closed_groups(points, graph, firsts, context);
  for (RowId& first : firsts) first = firsts[first];
  return firsts;
}

}  // namespace lowdim
