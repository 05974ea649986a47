#include "eigs/coarse.hpp"

#include <cmath>
#include <numeric>

#include "base/ordered_sum.hpp"
#include "base/row_ids.hpp"
#include "eigs/ordering.hpp"

namespace lowdim::eigs {
namespace {

using Groups = std::vector<RowIds>;

/// The sums of the entries between each two groups, with the rows multiplied by `weights`.
Adjacency contracted(const Adjacency& matrix, const Groups& groups, const Vector& weights,
                     const Context& context) {
  RowIds group_of(matrix.size());
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (const RowId row : groups[group]) group_of[row] = static_cast<RowId>(group);
  }
  Adjacency sums;
  std::vector<Index> slots(groups.size(), -1);
  for (const RowIds& rows : groups) {
    for (const RowId row : rows) {
      poll_now_and_then(row, context);
      for (Index at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
        const RowId other = group_of[matrix.targets[at]];
        if (slots[other] < sums.offsets.back()) {
          slots[other] = static_cast<Index>(sums.targets.size());
          sums.add(other, 0);
        }
        sums.values[slots[other]] += weights[row] * matrix.values[at];
      }
    }
    sums.end_row();
  }
  return sums;
}

/// Each node pairs with the free one to which it is tied most for that one's size, or joins a pair
/// to which it is tied twice as much.
Groups pairs_of(const Adjacency& ties, const Groups& members, const Context& context) {
  Groups pairs;
  std::vector<double> sizes;
  RowIds pair_of(ties.size(), -1);
  const auto join = [&](RowId node, RowId pair) {
    pair_of[node] = pair;
    pairs[pair].push_back(node);
    sizes[pair] += static_cast<double>(members[node].size());
  };
  for (RowId node = 0; node < ties.size(); ++node) {
    poll_now_and_then(node, context);
    if (pair_of[node] >= 0) continue;
    RowId best = node;
    double strongest = -1;
    for (Index at = ties.offsets[node]; at < ties.offsets[node + 1]; ++at) {
      const RowId other = ties.targets[at];
      const double size = pair_of[other] < 0 ? static_cast<double>(members[other].size())
                                             : 2 * sizes[pair_of[other]];
      if (other == node || ties.values[at] / size <= strongest) continue;
      strongest = ties.values[at] / size;
      best = other;
    }
    if (pair_of[best] < 0) {
      pairs.emplace_back();
      sizes.push_back(0);
      join(best, static_cast<RowId>(pairs.size()) - 1);
    }
    if (best != node) join(node, pair_of[best]);
  }
  return pairs;
}

}  // namespace

Vector visits(const Adjacency& matrix, int n_steps, const Context& context) {
  Vector mass = Vector::Ones(matrix.size());
  for (int step = 0; step < n_steps; ++step) {
    Vector next = Vector::Zero(matrix.size());
    for (Index row = 0; row < matrix.size(); ++row) {
      poll_now_and_then(row, context);
      const double share = mass[row] / matrix.row_values(row).lpNorm<1>();
      for (Index at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
        next[matrix.targets[at]] += share * std::abs(matrix.values[at]);
      }
    }
    mass.swap(next);
  }
  return mass;
}

Aggregates aggregates_of(const Adjacency& matrix, Index most, const Context& context) {
  Adjacency ties = symmetrized(matrix, context);
  for (double& tie : ties.values) tie = std::abs(tie);
  Groups members(matrix.size());
  for (RowId row = 0; row < matrix.size(); ++row) members[row] = {row};
  for (Index before = ties.size() + 1; ties.size() > most && ties.size() < before;) {
    before = ties.size();
    const Groups pairs = pairs_of(ties, members, context);
    ties = contracted(ties, pairs, Vector::Ones(ties.size()), context);
    Groups joined(pairs.size());
    for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
      for (const RowId node : pairs[pair])
        joined[pair].insert(joined[pair].end(), members[node].begin(), members[node].end());
    }
    members = std::move(joined);
  }
  Aggregates found{{}, {0}};
  for (const RowIds& rows : members) {
    found.order.insert(found.order.end(), rows.begin(), rows.end());
    found.starts.push_back(static_cast<RowId>(found.order.size()));
  }
  return found;
}

CoarseCorrection::CoarseCorrection(const Adjacency& matrix, RowIds starts, const Context& context)
    : starts_(std::move(starts)), weights_(visits(matrix, 20, context).array() + 0.01) {
  Groups groups(starts_.size() - 1);
  Vector masses(groups.size());
  for (Index at = 0; at < masses.size(); ++at) {
    groups[at].resize(starts_[at + 1] - starts_[at]);
    std::iota(groups[at].begin(), groups[at].end(), starts_[at]);
    masses[at] = weights_(groups[at]).sum();
  }
  weights_ /= masses.mean();
  const Adjacency coarse = contracted(matrix, groups, weights_, context);
  const Adjacency pattern = pattern_of(coarse, false, context);
  const Elimination elimination =
      eliminate(pattern, fill_reducing_order(pattern, context), context);
  turns_ = positions_in(elimination.order);
  // Pinning the most visited group takes the constant vector out of the null space.
  Index pin = 0;
  masses.maxCoeff(&pin);
  factors_.emplace(renumbered(coarse, elimination.order), Vector::Unit(masses.size(), turns_[pin]),
                   false, 1e-8, elimination, context);
  work_ = elimination.n_entries() + 4 * static_cast<double>(matrix.size());
}

Quad CoarseCorrection::apply(bool transposed, const Quads& x, double kept, double stride,
                             Quads& out, const Context& context) const {
  const Index n_groups = static_cast<Index>(turns_.size());
  const Index chunk = 1 + n_groups * kRowChunk / x.rows();
  Matrix coarse(kQuad, n_groups);
  context.parallel_for(n_groups, chunk, [&](Index begin, Index end) {
    for (Index group = begin; group < end; ++group) {
      Quad sum = Quad::Zero();
      for (Index row = starts_[group]; row < starts_[group + 1]; ++row) {
        sum += (transposed ? 1 : weights_[row]) * x.row(row);
      }
      coarse.col(turns_[group]) = sum.transpose();
    }
  });
  factors_->solve(coarse, transposed, context);
  const auto term = [&](Index begin, Index end) {
    Quad sum = Quad::Zero();
    for (Index group = begin; group < end; ++group) {
      const Quad step = stride * coarse.col(turns_[group]).transpose();
      for (Index row = starts_[group]; row < starts_[group + 1]; ++row) {
        sum += out.row(row) = kept * x.row(row) + (transposed ? weights_[row] : 1) * step;
      }
    }
    return sum;
  };
  return ordered_sum<Quad>(n_groups, chunk, Quad::Zero(), term, context) / x.rows();
}

}  // namespace lowdim::eigs
