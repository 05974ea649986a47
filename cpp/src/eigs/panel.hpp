#pragma once

#include "eigs/quads.hpp"
#include "kernels/fronts.hpp"

namespace lowdim::eigs {

using kernels::kPanelSize;

/// A few pivots of a front, with their rows of U and columns of L. For the front [D E; F G] that
/// is P D = L1 U1, U2 = L1^-1 P E and L2 = F U1^-1. A symmetric front has L = U^T and no P.
struct Panel {
  bool symmetric;
  Index size;
  Index border;    ///< The rows of G.
  double* values;  ///< L1 and U1 in one square, with reciprocal pivots; then U2; then L2^T.
  RowId* swaps;    ///< P: row i changes places with row swaps[i], in turn.

  Index n_values() const { return size * (size + (symmetric ? 1 : 2) * border); }
  double* upper() const { return values + size * size; }
  double* lower() const { return symmetric ? upper() : upper() + size * border; }

  /// Fills the panel from `front` and subtracts L2 U2 from G, of which a symmetric front holds the
  /// upper triangle. Pivots are raised to `least_pivot`. Returns whether they had to be raised far
  /// beyond it, which leaves the factors inexact.
  bool factor(Eigen::Ref<Matrix> front, double least_pivot, const Context& context) const;

  /// The panel's share of the two halves of a solve. Its own rows of `x` start at `first`, and
  /// those of its border are listed in `slots`.
  void forward(bool transposed, Index first, const RowId* slots, Quads& x) const;
  void backward(bool transposed, Index first, const RowId* slots, Quads& x) const;
};

}  // namespace lowdim::eigs
