#pragma once

#include <optional>

#include "eigs/factors.hpp"

namespace lowdim::eigs {

/// How much of a random walk along the entries of `matrix` is at each row after so many steps, if
/// it starts with 1 at each. For A = I - W, that tends to A's left null vector.
Vector visits(const Adjacency& matrix, int n_steps, const Context& context);

/// Groups of rows that are strongly tied.
struct Aggregates {
  RowIds order;   ///< The rows group by group, with tied ones close together.
  RowIds starts;  ///< Of each group in that order, and then its end.
};

/// Joins rows in pairs, and those in pairs, until at most `most` groups are left (Notay 2010).
Aggregates aggregates_of(const Adjacency& matrix, Index most, const Context& context);

/// A preconditioner for A = I - W. Products carry a change across the graph slowly, so it adds an
/// exact solve among the vectors that are constant on each group. A group's equations are weighted
/// by their visits, as for a Markov chain (Horton and Leutenegger 1994).
class CoarseCorrection {
 public:
  /// The rows of `matrix` are in the order of their groups, which begin at `starts`.
  CoarseCorrection(const Adjacency& matrix, RowIds starts, const Context& context);

  /// Writes `kept` * x + `stride` * its correction to `out`, and returns the mean of that.
  Quad apply(bool transposed, const Quads& x, double kept, double stride, Quads& out,
             const Context& context) const;

  /// In the units of a `WorkLimit`.
  double work() const { return work_; }

 private:
  RowIds starts_;
  Vector weights_;
  RowIds turns_;  // Of each group in the factors.
  std::optional<Factors> factors_;
  double work_ = 0;
};

}  // namespace lowdim::eigs
