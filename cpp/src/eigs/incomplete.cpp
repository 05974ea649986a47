#include "eigs/incomplete.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <queue>

#include "base/row_ids.hpp"
#include "eigs/coarse.hpp"

namespace lowdim::eigs {
namespace {

/// The vectors of a block stay in the cache, and threads take a block each. Blocks of a quarter of
/// this size take half as many steps again on sentence vectors.
constexpr Index kBlockRows = 32768;
/// Smaller entries cost a solve more than the steps that they save.
constexpr double kLeastEntry = 0.004;
/// A group that no edge leaves ends in a pivot of 0.
constexpr double kLeastPivot = 1e-4;
/// Stable factors have two or three times the matrix's entries. Unstable ones fill up.
constexpr Index kMostFill = 4;

Adjacency diagonal_block(const Adjacency& matrix, RowId first, RowId end) {
  Adjacency block;
  for (RowId row = first; row < end; ++row) {
    for (Index at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
      const RowId column = matrix.targets[at];
      if (column >= first && column < end) block.add(column - first, matrix.values[at]);
    }
    block.end_row();
  }
  return block;
}

/// (I + lower) (diag(pivots) + upper).
struct Triangles {
  Adjacency lower;
  Adjacency upper;
  Vector pivots;
};

std::optional<Triangles> thinned_triangles(const Adjacency& matrix, const Context& context) {
  Triangles factors{{}, {}, Vector(matrix.size())};
  Vector sums(matrix.size());
  RowIds last_met(matrix.size(), -1);
  std::priority_queue<RowId, RowIds, std::greater<>> earlier;
  RowIds later;
  for (RowId row = 0; row < matrix.size(); ++row) {
    if (row % 256 == 0) context.poll();
    if (factors.lower.offsets.back() + factors.upper.offsets.back() >
        kMostFill * matrix.offsets.back())
      return {};
    const auto add = [&](const Adjacency& from, RowId source, double factor) {
      for (Index at = from.offsets[source]; at < from.offsets[source + 1]; ++at) {
        const RowId column = from.targets[at];
        if (last_met[column] != row) {
          last_met[column] = row;
          sums[column] = 0;
          if (column < row) earlier.push(column);
          if (column > row) later.push_back(column);
        }
        sums[column] += factor * from.values[at];
      }
    };
    add(matrix, row, 1);
    while (!earlier.empty()) {
      const RowId column = earlier.top();
      earlier.pop();
      if (std::abs(sums[column]) < kLeastEntry) continue;
      factors.lower.add(column, sums[column] / factors.pivots[column]);
      add(factors.upper, column, -factors.lower.values.back());
    }
    const double least = kLeastEntry * std::max(std::abs(sums[row]), kLeastPivot);
    for (const RowId column : later) {
      if (std::abs(sums[column]) >= least) factors.upper.add(column, sums[column]);
    }
    later.clear();
    factors.pivots[row] = std::abs(sums[row]) > kLeastPivot ? sums[row] : kLeastPivot;
    factors.lower.end_row();
    factors.upper.end_row();
  }
  return factors;
}

/// The matrix whose rows, applied in place and in turn, solve with diag(pivots) + triangle.
/// An upper triangle is numbered from its end.
Adjacency substitution(const Adjacency& triangle, const Vector& pivots, bool is_upper) {
  const auto last = static_cast<RowId>(triangle.size() - 1);
  const auto turned = [&](RowId row) { return is_upper ? last - row : row; };
  Adjacency steps;
  for (RowId turn = 0; turn <= last; ++turn) {
    const RowId row = turned(turn);
    steps.add(turn, 1 / pivots[row]);
    for (Index at = triangle.offsets[row]; at < triangle.offsets[row + 1]; ++at) {
      steps.add(turned(triangle.targets[at]), -triangle.values[at] / pivots[row]);
    }
    steps.end_row();
  }
  return steps;
}

}  // namespace

double positive_share(const Adjacency& matrix) {
  double positive = 0;
  double total = 0;
  for (Index row = 0; row < matrix.size(); ++row) {
    for (Index at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
      if (matrix.targets[at] == row) continue;
      positive += std::max(matrix.values[at], 0.0);
      total += std::abs(matrix.values[at]);
    }
  }
  return positive / total;
}

IncompleteFactors::IncompleteFactors(const Adjacency& matrix, const Context& context) {
  const Aggregates groups = aggregates_of(matrix, matrix.size() / kBlockRows + 1, context);
  RowIds listed(matrix.size());
  for (const RowId target : matrix.targets) ++listed[target];
  // Rows that few others list come first, since they cause little fill.
  RowIds order = groups.order;
  blocks_.resize(groups.starts.size() - 1);
  for (std::size_t at = 0; at < blocks_.size(); ++at) {
    std::stable_sort(order.begin() + groups.starts[at], order.begin() + groups.starts[at + 1],
                     [&](RowId a, RowId b) { return listed[a] < listed[b]; });
  }
  const Adjacency ordered = renumbered(matrix, order, context);
  context.parallel_for(static_cast<Index>(blocks_.size()), 1, [&](Index at, Index) {
    const RowId first = groups.starts[at];
    const RowId end = groups.starts[at + 1];
    const auto found = thinned_triangles(diagonal_block(ordered, first, end), context);
    if (!found) return;
    const Triangles& factors = *found;
    const Vector ones = Vector::Ones(end - first);
    blocks_[at] = {{order.begin() + first, order.begin() + end},
                   {substitution(factors.lower, ones, false),
                    substitution(transposed(factors.upper), factors.pivots, false)},
                   {substitution(factors.upper, factors.pivots, true),
                    substitution(transposed(factors.lower), ones, true)}};
  });
}

bool IncompleteFactors::are_stable() const {
  return std::none_of(blocks_.begin(), blocks_.end(),
                      [](const Block& block) { return block.rows.empty(); });
}

void IncompleteFactors::add_solution(bool transposed, const Quads& x, Quads& out,
                                     const Context& context) const {
  context.parallel_for(static_cast<Index>(blocks_.size()), 1, [&](Index which, Index) {
    const Block& block = blocks_[which];
    const Index size = count_of(block.rows);
    Quads own(size, kQuad);
    for (Index at = 0; at < size; ++at) own.row(at) = x.row(block.rows[at]);
    multiply_rows(block.forward[transposed ? 1 : 0], 0, size, own, own);
    own.colwise().reverseInPlace();
    multiply_rows(block.backward[transposed ? 1 : 0], 0, size, own, own);
    for (Index at = 0; at < size; ++at) out.row(block.rows[at]) += own.row(size - 1 - at);
  });
}

double IncompleteFactors::work() const {
  Index total = 0;
  for (const Block& block : blocks_) {
    total += block.forward[0].offsets.back() + block.backward[0].offsets.back() +
             4 * count_of(block.rows);
  }
  return static_cast<double>(total);
}

}  // namespace lowdim::eigs
