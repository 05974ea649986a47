#pragma once

#include <memory>

#include "eigs/assembler.hpp"
#include "eigs/panel.hpp"

namespace lowdim::eigs {

/// A sparse LU or Cholesky factorisation by the multifrontal method (Duff and Reid 1983).
class Factors {
 public:
  /// Factors `matrix` + diag(`added`), whose rows are numbered by their turn in `elimination`.
  /// Pivots are raised to `least_pivot`, so a singular matrix gives large solutions, not infinite.
  Factors(const Adjacency& matrix, const Vector& added, bool symmetric, double least_pivot,
          const Elimination& elimination, const Context& context);

  /// False if the factors are those of a slightly different matrix, so that solves need refining.
  bool is_exact() const { return exact_; }

  /// Replaces each row by the solution for that right-hand side.
  void solve(Matrix& vectors, bool transposed, const Context& context) const;

 private:
  /// A run of fronts that one thread takes: a small subtree, or one front above those. In a solve
  /// it works on its own copies of the later rows that it touches.
  struct Task {
    Index begin;
    Index end;
    RowIds later_rows;
    Index first_copy;
  };

  Panel panel(Index front, Index first_pivot) const;
  void allocate();
  void schedule();
  void redirect_to_copies(Task& task);
  void prefetch(Index front) const;
  void forward(const Task& task, bool transposed, Quads& x) const;
  void backward(const Task& task, bool transposed, Quads& x) const;

  bool symmetric_;
  bool exact_ = true;
  std::vector<Front> fronts_;
  std::vector<std::vector<Task>> waves_;  // A task waits only for those of earlier waves.
  Index n_slots_;                         // The rows and their copies.
  std::vector<Index> starts_;             // Of each front's values.
  AlignedArray<double> values_;
  std::unique_ptr<RowId[]> swaps_;
};

}  // namespace lowdim::eigs
