#include "eigs/ordering.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "eigs/minimum_degree.hpp"
#include "eigs/separator.hpp"

namespace lowdim::eigs {
namespace {

/// Pieces up to this size are ordered by minimum degree, which is as good there and quicker.
constexpr Index kLargestLeaf = 36000;

/// Rows that take the turns from `first_turn` on. Targets beyond them are the `n_later` rows of
/// separators that they touch.
struct Piece {
  RowIds rows;
  Adjacency pattern;
  Index n_later = 0;
  Index first_turn = 0;
};

Piece side_of(const Piece& piece, const std::vector<Side>& sides, Side side) {
  const Adjacency& pattern = piece.pattern;
  Piece part;
  RowIds places(pattern.size() + piece.n_later, -1);
  Index n_edges = 0;
  for (RowId row = 0; row < pattern.size(); ++row) {
    if (sides[row] != side) continue;
    places[row] = static_cast<RowId>(part.rows.size());
    part.rows.push_back(piece.rows[row]);
    n_edges += pattern.row(row).size();
    part.pattern.offsets.push_back(n_edges);
  }
  part.pattern.targets.resize(n_edges);
  RowId* next = part.pattern.targets.data();
  for (RowId row = 0; row < pattern.size(); ++row) {
    if (sides[row] != side) continue;
    for (const RowId target : pattern.row(row)) {
      if (places[target] < 0)
        places[target] = static_cast<RowId>(part.rows.size() + part.n_later++);
      *next++ = places[target];
    }
  }
  return part;
}

void order_leaf(Piece piece, RowIds& order, const Context& context) {
  Adjacency& pattern = piece.pattern;
  const auto size = static_cast<RowId>(pattern.size());
  std::vector<RowIds> later(piece.n_later);
  for (RowId row = 0; row < size; ++row) {
    for (const RowId target : pattern.row(row)) {
      if (target >= size) later[target - size].push_back(row);
    }
  }
  for (const RowIds& targets : later) {
    pattern.targets.insert(pattern.targets.end(), targets.begin(), targets.end());
    pattern.end_row();
  }
  Index turn = piece.first_turn;
  for (const RowId row : minimum_degree_order(std::move(pattern), size, context)) {
    order[turn++] = piece.rows[row];
  }
}

struct Halves {
  std::array<Piece, 2> pieces;
  double n_products = 0;  // For the separator.
};

/// Gives the separator the last turns. No halves come back if there is no good one.
Halves dissect(const Piece& piece, RowIds& order, const Context& context) {
  const Adjacency& pattern = piece.pattern;
  Halves halves;
  if (pattern.size() <= kLargestLeaf) return halves;
  const std::vector<Side> sides = bisect(pattern, context);
  const Index n_low = std::count(sides.begin(), sides.end(), Side::low);
  const Index n_high = std::count(sides.begin(), sides.end(), Side::high);
  if (std::min(n_low, n_high) < pattern.size() / 16) return halves;
  context.parallel_for(2, 1, [&](Index at, Index) {
    halves.pieces[at] = side_of(piece, sides, at == 0 ? Side::low : Side::high);
    halves.pieces[at].first_turn = piece.first_turn + at * n_low;
  });
  Index turn = piece.first_turn + n_low + n_high;
  for (Index row = 0; row < pattern.size(); ++row) {
    if (sides[row] == Side::between) order[turn++] = piece.rows[row];
  }
  const Index height = piece.n_later + pattern.size() - n_low - n_high;
  halves.n_products = (std::pow(height, 3) - std::pow(piece.n_later, 3)) / 6;
  return halves;
}

}  // namespace

Adjacency pattern_of(const Adjacency& matrix, bool symmetric, const Context& context) {
  const Index size = matrix.size();
  // An edge that does not come back is added to its target's row.
  std::vector<char> one_way(symmetric ? 0 : matrix.targets.size());
  context.parallel_for(symmetric ? 0 : size, 4096, [&](Index begin, Index end) {
    for (auto row = static_cast<RowId>(begin); row < end; ++row) {
      for (Index at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
        int found = 0;
        for (const RowId back : matrix.row(matrix.targets[at])) found |= int{back == row};
        one_way[at] = static_cast<char>(1 - found);
      }
    }
  });
  Adjacency pattern{std::vector<Index>(size + 2), {}, {}};
  std::vector<Index>& next = pattern.offsets;
  for (RowId row = 0; row < size; ++row) {
    for (Index at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
      next[row + 2] += Index{matrix.targets[at] != row};
      if (!symmetric) next[matrix.targets[at] + 2] += one_way[at];
    }
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  pattern.targets.resize(next.back());
  for (RowId row = 0; row < size; ++row) {
    poll_now_and_then(row, context);
    for (Index at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
      const RowId target = matrix.targets[at];
      if (target != row) pattern.targets[next[row + 1]++] = target;
      if (!symmetric && one_way[at]) pattern.targets[next[target + 1]++] = row;
    }
  }
  next.pop_back();
  return pattern;
}

RowIds fill_reducing_order(const Adjacency& pattern, const Context& context, double most_products) {
  RowIds order(pattern.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<Piece> level;
  level.push_back({order, pattern, 0, 0});
  std::vector<Piece> leaves;
  double n_products = 0;
  while (!level.empty()) {
    std::vector<Halves> found(level.size());
    context.parallel_for(static_cast<Index>(level.size()), 1,
                         [&](Index at, Index) { found[at] = dissect(level[at], order, context); });
    std::vector<Piece> next;
    for (std::size_t at = 0; at < level.size(); ++at) {
      n_products += found[at].n_products;
      if (found[at].pieces[0].rows.empty()) {
        leaves.push_back(std::move(level[at]));
      } else {
        for (Piece& piece : found[at].pieces) next.push_back(std::move(piece));
      }
    }
    if (n_products > most_products) return {};
    level = std::move(next);
  }
  context.parallel_for(static_cast<Index>(leaves.size()), 1,
                       [&](Index at, Index) { order_leaf(std::move(leaves[at]), order, context); });
  return order;
}

}  // namespace lowdim::eigs
