#include "eigs/ordering.hpp"

#include <Eigen/SparseCore>
// Needs the header above.
#include <Eigen/OrderingMethods>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace lowdim::eigs {
namespace {

/// The size of the level of a breadth-first search that holds the middle row. It cuts the graph in
/// two.
Index middle_level(const Adjacency& pattern, const Context& context) {
  std::vector<char> is_met(pattern.size());
  RowIds level{0};
  is_met[0] = 1;
  for (Index n_met = 1; !level.empty() && 2 * n_met < pattern.size();
       n_met += static_cast<Index>(level.size())) {
    context.poll();
    RowIds next;
    for (const RowId row : level) {
      for (const RowId target : pattern.row(row)) {
        if (!std::exchange(is_met[target], 1)) next.push_back(target);
      }
    }
    level = std::move(next);
  }
  return static_cast<Index>(level.size());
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

double least_products(const Adjacency& pattern, const Context& context) {
  // A cut of w rows fills in to a dense block of w^3 / 6 products. The best cut of a neighbour
  // graph is not three times narrower than this one.
  return std::pow(middle_level(pattern, context) / 3, 3) / 6;
}

RowIds fill_reducing_order(const Adjacency& pattern, const Context& context) {
  // Eigen counts in int, and needs a fifth more room than the entries take.
  const Index size = pattern.size();
  if (pattern.offsets.back() + 3 * size > std::numeric_limits<int>::max() / 5 * 4) return {};

  Eigen::SparseMatrix<char> lower(size, size);
  lower.resizeNonZeros(pattern.offsets.back() / 2 + size);
  int* next = lower.innerIndexPtr();
  for (RowId row = 0; row < size; ++row) {
    poll_now_and_then(row, context);
    *next++ = row;
    for (const RowId target : pattern.row(row)) {
      if (target > row) *next++ = target;
    }
    lower.outerIndexPtr()[row + 1] = static_cast<int>(next - lower.innerIndexPtr());
  }
  lower.coeffs().setOnes();
  Eigen::AMDOrdering<int>::PermutationType order;
  Eigen::AMDOrdering<int>()(lower.selfadjointView<Eigen::Lower>(), order);
  return {order.indices().begin(), order.indices().end()};
}

}  // namespace lowdim::eigs
