#include "linalg/principal_axes.hpp"

#include <algorithm>

#include "base/magnitude.hpp"
#include "base/random.hpp"
#include "linalg/large_eigen.hpp"
#include "linalg/product.hpp"

namespace lowdim {
namespace {

/// The eigenpairs of columns^T columns that stand clear of rounding, at most `count` of them.
Eigenpairs gram_eigenpairs(const Matrix& columns, Index count, const Context& context) {
  const Eigenpairs all = axes_of_map(columns, context);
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

double median_of(Vector values) {
  std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
  return values[values.size() / 2];
}

}  // namespace

BoundedSample bounded_sample(const Rows& rows, const RowIds& ids) {
  BoundedSample sample{RowVector(rows.cols()), 1, rows.gather(ids)};
  const Index stride = sample.rows.rows() / 64 + 1;
  for (Index c = 0; c < rows.cols(); ++c) {
    sample.centre[c] = median_of(sample.rows(Eigen::seq(0, sample.rows.rows() - 1, stride), c));
  }
  // Halves, so that no difference overflows.
  sample.rows = (0.5 * sample.rows).rowwise() - 0.5 * sample.centre;
  Vector extents = sample.rows.cwiseAbs().rowwise().maxCoeff();
  Vector positive = extents;
  positive.conservativeResize(std::remove(positive.begin(), positive.end(), 0.0) -
                              positive.begin());
  if (positive.size() == 0) return sample;
  const double typical = median_of(positive);
  const double factor = unit_factor(typical);
  sample.scale = 0.5 * factor;
  for (Index row = 0; row < extents.size(); ++row) {
    sample.rows.row(row) *= factor * std::min(1.0, 4 * (typical / extents[row]));
  }
  sample.rows.rowwise() -= sample.rows.colwise().mean().eval();
  return sample;
}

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

Eigenpairs axes_of_map(const Matrix& centred, const Context& context) {
  return large_symmetric_eigen(product(centred.transpose(), centred, context), context);
}

Eigenpairs turn_to_principal_axes(Matrix& places, const Context& context) {
  places.rowwise() -= RowVector(places.colwise().mean());
  Eigenpairs axes = axes_of_map(places, context);
  places = product(places, axes.vectors, context);
  return axes;
}

}  // namespace lowdim
