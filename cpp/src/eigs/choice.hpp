#pragma once

#include <optional>

#include "eigs/problem.hpp"

namespace lowdim::eigs {

/// Factorises or iterates. The work of factorising can be predicted and that of iterating cannot,
/// so iteration is tried for as long as it keeps within that prediction.
class SparseSearch {
 public:
  /// Renumbers the problem to suit. The arguments must outlive the search.
  SparseSearch(Problem& problem, const EigenOptions& options, const Context& context);

  RitzPairs solve(Index count);

  /// Where each row of the problem came from.
  const RowIds& order() const { return order_; }
  EigenSolver solver() const { return factored_ ? EigenSolver::direct : EigenSolver::iterative; }

 private:
  /// Nothing if it passes both this much work and that of the factors, or promises to.
  std::optional<RitzPairs> iterate(Index count, double most_work);
  /// Finds an order of elimination, and returns the bytes that the factors will need.
  double predict_bytes();
  /// Infinite if the factors would not fit.
  double direct_work(Index count);
  RitzPairs factorise(Index count);
  double sides() const { return problem_.squared ? 2 : 1; }

  Problem& problem_;
  const EigenOptions& options_;
  const Context& context_;
  RowIds order_;
  Adjacency pattern_;
  std::optional<Elimination> elimination_;
  Search factored_;
  double spent_ = 0;
};

}  // namespace lowdim::eigs
