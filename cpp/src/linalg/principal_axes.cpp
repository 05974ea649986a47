#include "linalg/principal_axes.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "linalg/large_eigen.hpp"
#include "linalg/product.hpp"

namespace lowdim {
namespace {

/// The eigenpairs of columns^T columns that stand clear of rounding, at most `count` of them.
Eigenpairs gram_eigenpairs(const Matrix& columns, Index count, const Context& context) {
  const Eigenpairs all =
      large_symmetric_eigen(product(columns.transpose(), columns, context), context);
  Index kept = 0;
  while (kept < std::min(count, all.values.size()) && all.values[kept] > 1e-14 * all.values[0]) {
    ++kept;
  }
  return {all.values.head(kept), all.vectors.leftCols(kept)};
}

Matrix orthonormalized(const Matrix& columns, const Context& context) {
  const Eigenpairs gram = gram_eigenpairs(columns, columns.cols(), context);
  const Matrix turn = gram.vectors * gram.values.cwiseSqrt().cwiseInverse().asDiagonal();
  return product(columns, turn, context);
}

}  // namespace

Eigenpairs principal_axes(const Matrix& centred, Index count, const Context& context, int passes) {
  const Index width = count + 10;
  Eigenpairs axes;
  if (centred.cols() <= std::max<Index>(128, 2 * width)) {
    axes = gram_eigenpairs(centred, count, context);
  } else {
    Matrix basis = Random(0).matrix(centred.cols(), width);
    for (int pass = 0; pass < passes; ++pass) {
      // Orthonormalising on both sides keeps the weak axes from drowning in the strong ones.
      const Matrix scores = orthonormalized(product(centred, basis, context), context);
      basis = orthonormalized(product(centred.transpose(), scores, context), context);
    }
    basis = orthonormalized(basis, context);  // A second time removes the first's rounding.
    axes = gram_eigenpairs(product(centred, basis, context), count, context);
    axes.vectors = product(basis, axes.vectors, context);
  }
  axes.values /= static_cast<double>(centred.rows());
  return axes;
}

}  // namespace lowdim
