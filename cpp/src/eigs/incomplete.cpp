#include "eigs/incomplete.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>

#include "base/row_ids.hpp"

namespace lowdim::eigs {
namespace {

/// Smaller entries cost a solve more than the steps that they save.
constexpr double kLeastEntry = 0.005;
/// Of what a row drops, this share goes to its pivot. All of it would make the factors singular.
constexpr double kKeptShare = 0.9;
/// A group that no edge leaves ends in a pivot of 0.
constexpr double kLeastPivot = 1e-4;

/// Rows that few others list come first, since they cause little fill.
RowIds least_listed_first(const Adjacency& matrix) {
  RowIds listed(matrix.size());
  for (const RowId target : matrix.targets) ++listed[target];
  RowIds order = all_rows(matrix.size());
  std::stable_sort(order.begin(), order.end(),
                   [&](RowId a, RowId b) { return listed[a] < listed[b]; });
  return order;
}

/// (I + lower) (diag(pivots) + upper).
struct Triangles {
  Adjacency lower;
  Adjacency upper;
  Vector pivots;
};

Triangles thinned_triangles(const Adjacency& matrix, const Context& context) {
  Triangles factors{{}, {}, Vector(matrix.size())};
  Vector sums(matrix.size());
  RowIds last_met(matrix.size(), -1);
  std::priority_queue<RowId, RowIds, std::greater<>> earlier;
  RowIds later;
  for (RowId row = 0; row < matrix.size(); ++row) {
    if (row % 256 == 0) context.poll();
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
    double dropped = 0;
    while (!earlier.empty()) {
      const RowId column = earlier.top();
      earlier.pop();
      if (std::abs(sums[column]) < kLeastEntry) {
        dropped += sums[column];
      } else {
        factors.lower.add(column, sums[column] / factors.pivots[column]);
        add(factors.upper, column, -factors.lower.values.back());
      }
    }
    const double least = kLeastEntry * std::max(std::abs(sums[row]), kLeastPivot);
    for (const RowId column : later) {
      if (std::abs(sums[column]) < least) {
        dropped += sums[column];
      } else {
        factors.upper.add(column, sums[column]);
      }
    }
    later.clear();
    const double pivot = sums[row] + kKeptShare * dropped;
    factors.pivots[row] = std::abs(pivot) > kLeastPivot ? pivot : kLeastPivot;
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

IncompleteFactors::IncompleteFactors(const Adjacency& matrix, const Context& context)
    : order_(least_listed_first(matrix)) {
  const Triangles factors = thinned_triangles(renumbered(matrix, order_, context), context);
  const Vector ones = Vector::Ones(matrix.size());
  forward_ = {substitution(factors.lower, ones, false),
              substitution(transposed(factors.upper, context), factors.pivots, false)};
  backward_ = {substitution(factors.upper, factors.pivots, true),
               substitution(transposed(factors.lower, context), ones, true)};
}

void IncompleteFactors::solve(bool transposed, const Quads& x, Quads& out) const {
  const Index size = x.rows();
  Quads ordered(size, kQuad);
  for (Index at = 0; at < size; ++at) out.row(at) = x.row(order_[at]);
  multiply_rows(forward_[transposed ? 1 : 0], 0, size, out, out);
  for (Index at = 0; at < size; ++at) ordered.row(at) = out.row(size - 1 - at);
  multiply_rows(backward_[transposed ? 1 : 0], 0, size, ordered, ordered);
  for (Index at = 0; at < size; ++at) out.row(order_[at]) = ordered.row(size - 1 - at);
}

double IncompleteFactors::work() const {
  return static_cast<double>(forward_[0].offsets.back() + backward_[0].offsets.back() +
                             4 * count_of(order_));
}

}  // namespace lowdim::eigs
