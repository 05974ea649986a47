#include "eigs/lanczos.hpp"

#include <algorithm>
#include <cmath>

#include "eigs/quads.hpp"
#include "linalg/large_eigen.hpp"
#include "linalg/product.hpp"

namespace lowdim::eigs {
namespace {

/// From this many pairs up, five blocks as wide as all of them would be too large a basis.
constexpr Index kManyPairs = 64;

Index kept_pairs(Index count) { return (count / kQuad + 1) * kQuad; }

/// A block finds as many copies of a tied eigenvalue as it has vectors.
Index block_size(Index count) { return count < kManyPairs ? kept_pairs(count) : 2 * kQuad; }

Index basis_size(Index count) {
  if (count < kManyPairs) return std::max<Index>(48, 5 * block_size(count));
  return (2 * count / block_size(count) + 12) * block_size(count);
}

/// How many vectors the search holds at once.
Index lanczos_room(Index count) { return 1 + count + basis_size(count) + block_size(count); }

class Lanczos {
 public:
  Lanczos(Inverse& inverse, const Matrix& known, Index count, const Context& context)
      : inverse_(inverse),
        context_(context),
        width_(block_size(count)),
        limit_(basis_size(count)),
        fills_basis_(count >= kManyPairs),
        rows_(lanczos_room(count), known.cols()),
        projected_(limit_, limit_ + width_) {
    rows_.topRows(1) = known;
    start();
  }

  /// Extends the basis by a block and updates the Ritz pairs. Returns the error of the solve.
  double step() {
    if (size_ + width_ > limit_) shrink();
    double error = extend();
    while (fills_basis_ && size_ + width_ <= limit_) error = std::max(error, extend());
    ritz_ = large_symmetric_eigen(projected_.topLeftCorner(size_, size_), context_);
    leak_ = product(ritz_.vectors.transpose(), projected_.block(0, size_, size_, width_));
    return error;
  }

  double value(Index pair) const { return std::max(ritz_.values[pair], 1e-16 * ritz_.values[0]); }
  double residual(Index pair) const {
    return leak_.row(pair).norm() / value(pair) * inverse_.leverage(value(pair));
  }

  double worst_residual(Index count) const {
    Vector residuals(count);
    for (Index pair = 0; pair < count; ++pair) residuals[pair] = residual(pair);
    return residuals.maxCoeff<Eigen::PropagateNaN>();
  }

  /// The leading Ritz vectors after one more product with the inverse, which the recurrence gives
  /// for free. It removes the rough part of their error, which the matrix itself would magnify.
  Matrix vectors(Index count) {
    Matrix coefficients = product(ritz_.vectors.leftCols(count).transpose(),
                                  projected_.topLeftCorner(size_, size_ + width_));
    for (Index pair = 0; pair < count; ++pair) {
      context_.poll();
      for (int pass = 0; pass < 2; ++pass) {
        for (Index other = 0; other < pair; ++other) {
          coefficients.row(pair) -=
              coefficients.row(pair).dot(coefficients.row(other)) * coefficients.row(other);
        }
        coefficients.row(pair).normalize();
      }
    }
    return combinations(coefficients, rows_.middleRows(n_known_, size_ + width_), context_);
  }

  /// Starts again, orthogonal to these eigenvectors.
  void lock(const Matrix& vectors) {
    inverse_.lock(vectors);
    rows_.middleRows(n_known_, vectors.rows()) = vectors;
    n_known_ += vectors.rows();
    start();
  }

 private:
  double extend() {
    Matrix image(width_, rows_.cols());
    copy_rows(rows_.middleRows(n_known_ + size_, width_), image, context_);
    const double error = inverse_.apply(image);
    size_ += width_;
    const auto spanned = rows_.topRows(n_known_ + size_);
    projected_.block(size_ - width_, 0, width_, size_) =
        project_out(spanned, image, context_).rightCols(size_);
    Matrix next(width_, rows_.cols());
    copy_rows(image, next, context_);
    orthonormalize(spanned, next, random_, context_);
    copy_rows(next, rows_.middleRows(n_known_ + size_, width_), context_);
    projected_.block(size_ - width_, size_, width_, width_) = inner_products(image, next, context_);
    return error;
  }

  void start() {
    Matrix block = random_.matrix(width_, rows_.cols());
    orthonormalize(rows_.topRows(n_known_), block, random_, context_);
    rows_.middleRows(n_known_, width_) = block;
    projected_.setZero();
    size_ = 0;
  }

  /// Keeps the better half of the Ritz vectors, and the next block.
  void shrink() {
    const Index kept = limit_ / 2;
    rows_.middleRows(n_known_, kept) = combinations(ritz_.vectors.leftCols(kept).transpose(),
                                                    rows_.middleRows(n_known_, size_), context_);
    rows_.middleRows(n_known_ + kept, width_) = rows_.middleRows(n_known_ + size_, width_);
    projected_.setZero();
    projected_.topLeftCorner(kept, kept) = ritz_.values.head(kept).asDiagonal();
    projected_.block(0, kept, kept, width_) = leak_.topRows(kept);
    size_ = kept;
  }

  Inverse& inverse_;
  const Context& context_;
  Index width_;
  Index limit_;
  bool fills_basis_;  // In each step, since its Ritz pairs cost more than its solves.
  Random random_{0};
  Matrix rows_;  // The known vectors, then `size_` of the basis, then the next block.
  Index n_known_ = 1;
  Index size_ = 0;
  Matrix projected_;  // Row i is the image of basis vector i. Ritz pairs use the lower triangle.
  Eigenpairs ritz_;
  Matrix leak_;  // Row i is the residual of pair i, in terms of the next block.
};

void take(Lanczos& search, Index count, RitzPairs& pairs) {
  const Matrix vectors = search.vectors(count);
  const Index first = pairs.values.size();
  pairs.values.conservativeResize(first + count);
  pairs.residuals.conservativeResize(first + count);
  pairs.vectors.conservativeResize(first + count, vectors.cols());
  pairs.vectors.bottomRows(count) = vectors;
  for (Index pair = 0; pair < count; ++pair) {
    pairs.values[first + pair] = search.value(pair);
    pairs.residuals[first + pair] = search.residual(pair);
  }
}

}  // namespace

bool suits_lanczos(Index size, Index count) {
  return size > (count < kManyPairs ? 2 : 1) * lanczos_room(count);
}

RitzPairs lanczos(Inverse& inverse, const Matrix& known, Index count, const EigenOptions& options,
                  const Context& context) {
  Lanczos search(inverse, known, count, context);
  RitzPairs pairs;
  while (true) {
    context.report("eigenvectors", pairs.n_iter, 0);
    pairs.solve_error = std::max(pairs.solve_error, search.step());
    const Index wanted = count - pairs.values.size();
    // Steps cannot make up for solves that fail.
    if (++pairs.n_iter >= options.max_iter || pairs.solve_error > options.tol) break;
    const Index last = kept_pairs(count) - pairs.values.size() - 1;
    if (inverse.is_hopeless(search.value(0), search.value(last))) break;
    if (search.value(0) <= inverse.widest_range() * search.value(wanted - 1)) {
      const double residual = search.worst_residual(wanted);
      if (residual <= options.tol) break;
      inverse.relax(residual);
      continue;
    }
    // The values near the largest are set aside, and the search starts again.
    const double least = search.value(0) / std::sqrt(inverse.widest_range());
    Index leading = 1;
    while (search.value(leading) > least) ++leading;
    inverse.relax(1);
    if (search.worst_residual(leading) <= std::min(options.tol, 1e-8)) {
      take(search, leading, pairs);
      search.lock(pairs.vectors.bottomRows(leading));
    }
  }
  take(search, kept_pairs(count) - pairs.values.size(), pairs);
  return pairs;
}

}  // namespace lowdim::eigs
