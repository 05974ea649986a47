#pragma once

#include <array>

#include "eigs/quads.hpp"

namespace lowdim::eigs {

/// The share of the entries off the diagonal that is positive, by size. It is 0 for a walk.
double positive_share(const Adjacency& matrix);

/// A preconditioner for A = I - W: the LU factors of large blocks of tied rows, without their small
/// entries (Saad 1994). They solve the many small, tight groups of real data, which a walk takes
/// long to leave. They are stable if W is a walk (Meijerink and van der Vorst 1977), and far from
/// one seldom are.
class IncompleteFactors {
 public:
  IncompleteFactors(const Adjacency& matrix, const Context& context);

  /// If not, they were given up and solve nothing.
  bool are_stable() const;

  /// Adds the solution for `x` to `out`.
  void add_solution(bool transposed, const Quads& x, Quads& out, const Context& context) const;

  /// In the units of a `WorkLimit`.
  double work() const;

 private:
  struct Block {
    RowIds rows;  ///< In the order of elimination.
    // The substitutions, for A and then for its transpose.
    std::array<Adjacency, 2> forward;
    std::array<Adjacency, 2> backward;
  };

  std::vector<Block> blocks_;
};

}  // namespace lowdim::eigs
