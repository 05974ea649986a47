#include "eigs/bottom.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/require.hpp"
#include "base/row_ids.hpp"
#include "eigs/choice.hpp"
#include "linalg/product.hpp"
#include "linalg/ties.hpp"

namespace lowdim {
namespace {

using eigs::Problem;
using eigs::RitzPairs;

/// The turn to a basis that depends on the span of the `columns` alone: the projections of fixed
/// vectors, made orthonormal one after another.
Matrix turn_to_fixed_basis(const Matrix& columns) {
  Matrix turn(columns.cols(), columns.cols());
  for (Index at = 0; at < turn.rows(); ++at) {
    turn.row(at) = product(Random(3, at).matrix(1, columns.rows()), columns);
    for (Index other = 0; other < 2 * at; ++other) {
      turn.row(at) -= turn.row(at).dot(turn.row(other % at)) * turn.row(other % at);
    }
    turn.row(at).normalize();
  }
  return turn.transpose();
}

/// Checks the pairs against the matrix itself, sorts them, and gives the rows their old numbers.
Spectrum checked(const Problem& problem, const RitzPairs& pairs, const RowIds& order, Index count,
                 double tol, const Context& context) {
  const Vector energies = problem.energies(pairs.vectors, context);
  const double noise = std::max(problem.noise(), pairs.resolution);
  // Rounding can leave a zero singular value at a few times its estimate.
  const double zero = problem.squared ? 100 * noise : noise / 16;
  RowIds ranks(energies.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::stable_sort(ranks.begin(), ranks.begin() + count,
                   [&](RowId a, RowId b) { return energies[a] < energies[b]; });
  Spectrum spectrum;
  spectrum.n_iter = pairs.n_iter;
  spectrum.values.resize(energies.size());
  Matrix vectors(problem.size(), energies.size());
  for (Index at = 0; at < energies.size(); ++at) {
    const Index pair = ranks[at];
    const double energy = spectrum.values[at] = energies[pair];
    for (Index row = 0; row < problem.size(); ++row)
      vectors(order[row], at) = pairs.vectors(pair, row);
    if (at >= count || energy <= std::max(noise, zero)) continue;
    // Rounding moves the singular values of a squared problem, not their squares.
    const double slack = problem.squared ? 2 * std::sqrt(noise * energy) : noise;
    const double mismatch = (std::abs(energy - pairs.values[pair]) - slack) / energy;
    const double residual =
        std::max({pairs.residuals[pair], pairs.solve_error, mismatch > 1e-3 ? mismatch : 0});
    if (!(residual <= spectrum.residual)) spectrum.residual = residual;
  }
  spectrum.converged = spectrum.residual <= tol && energies.head(count).allFinite();

  settle_ties(vectors, spectrum.values, count, {zero, 1e-9}, turn_to_fixed_basis);
  spectrum.values.conservativeResize(count);
  spectrum.vectors = vectors.leftCols(count);
  return spectrum;
}

class BottomSolver {
 public:
  BottomSolver(Problem problem, const EigenOptions& options, const Context& context)
      : problem_(std::move(problem)), options_(options), context_(context) {
    require(options.tol > 0, "tol must be positive, got ", options.tol, ".");
    require(options.max_iter >= 1, "max_iter must be at least 1, got ", options.max_iter, ".");
    const Eigen::Map<const Vector> entries(problem_.matrix.values.data(),
                                           problem_.matrix.offsets.back());
    require(entries.allFinite() && problem_.null_vector.allFinite(),
            "The matrix of the eigenproblem holds NaN or infinity.");
  }

  Spectrum solve(Index count) {
    require(count >= 1 && count < problem_.size(), "A matrix of ", problem_.size(), " rows has no ",
            count, " eigenvectors beside its null vector.");
    const bool is_tiny = !eigs::suits_lanczos(problem_.size(), count);
    if (!is_tiny && !search_)
      search_ = std::make_unique<eigs::SparseSearch>(problem_, options_, context_);
    const RitzPairs pairs =
        is_tiny ? eigs::solve_densely(problem_, count, context_) : search_->solve(count);
    Spectrum spectrum =
        checked(problem_, pairs, search_ ? search_->order() : all_rows(problem_.size()), count,
                options_.tol, context_);
    spectrum.solver = is_tiny ? EigenSolver::direct : search_->solver();
    return spectrum;
  }

 private:
  Problem problem_;
  EigenOptions options_;
  const Context& context_;
  std::unique_ptr<eigs::SparseSearch> search_;
};

Bottom bottom_of(Problem problem, const EigenOptions& options, const Context& context) {
  auto solver = std::make_shared<BottomSolver>(std::move(problem), options, context);
  return [solver](Index count) { return solver->solve(count); };
}

}  // namespace

Bottom bottom_of_weights(const Adjacency& weights, const EigenOptions& options,
                         const Context& context) {
  const Index size = weights.size();
  Problem problem{{}, true, Matrix::Ones(1, size).normalized()};
  problem.matrix.targets.reserve(weights.targets.size() + size);
  problem.matrix.values.reserve(weights.targets.size() + size);
  for (RowId row = 0; row < size; ++row) {
    problem.matrix.add(row, 1);
    for (Index at = weights.offsets[row]; at < weights.offsets[row + 1]; ++at) {
      problem.matrix.add(weights.targets[at], -weights.values[at]);
    }
    problem.matrix.end_row();
  }
  return bottom_of(std::move(problem), options, context);
}

Bottom bottom_of_symmetric(Adjacency matrix, const Vector& null_vector, const EigenOptions& options,
                           const Context& context) {
  Problem problem{std::move(matrix), false, null_vector.transpose().normalized()};
  problem.fit_diagonal(context);
  return bottom_of(std::move(problem), options, context);
}

}  // namespace lowdim
