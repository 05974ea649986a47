#include "spectral/harmonics.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "knn_graph/stable_index.hpp"
#include "linalg/product.hpp"
#include "linalg/small.hpp"
#include "spectral/axes.hpp"

namespace lowdim::spectral {
namespace {

/// Twenty of so many rows lie within a small part of one wave, even of the fiftieth harmonic.
constexpr Index kHarmonicRows = 5000;
constexpr Index kPredictors = 20;

/// What is left of each mode once its mean over each row's list is taken off.
Matrix unpredicted(const Matrix& modes, const Adjacency& lists) {
  Matrix rest = modes;
  for (Index row = 0; row < modes.rows(); ++row) {
    const auto count = static_cast<double>(lists.row(row).size());
    for (const RowId other : lists.row(row)) rest.row(row) -= modes.row(other) / count;
  }
  return rest;
}

/// Removes from `mix` its parts along the orthonormal columns of `earlier`, and gives it length 1.
void orthonormalize(Matrix& mix, const Matrix& earlier) {
  mix -= product(earlier, product(earlier.transpose(), mix));
  mix.normalize();
}

/// Across a strip, each mode is the same profile times a wave along it. So the length of a row of
/// the `rest` is that profile, up to a sign that the row's neighbours along the strip tell.
/// Gives the mix of `modes` that has that profile, unless they cannot follow it.
std::optional<Matrix> even_mix(const Matrix& modes, const Matrix& rest, const Adjacency& lists,
                               const Context& context) {
  Matrix aligned = rest;
  align_signs(aligned, lists, context);
  const Matrix profile =
      aligned.cwiseProduct(rest).rowwise().sum().cwiseSign().cwiseProduct(rest.rowwise().norm());
  Matrix gram = product(modes.transpose(), modes);
  gram.diagonal().array() += 1e-9 * gram.trace();
  Matrix mix = product(modes.transpose(), profile);
  small_solve(gram, mix.data());
  const bool follows = product(modes, mix).squaredNorm() > 0.8 * profile.squaredNorm();
  return follows ? std::optional(mix) : std::nullopt;
}

struct Mixes {
  Matrix columns;    ///< The shares of the modes in each axis.
  Index wanted = 0;  ///< The number of modes that would have been enough.
};

Mixes new_directions(const Spectrum& spectrum, Index count, const Context& context) {
  const Matrix& all = spectrum.vectors;
  const Matrix modes = all(Random(0).sample(all.rows(), kHarmonicRows), Eigen::indexing::all);
  const RowVector spreads = (modes.rowwise() - modes.colwise().mean()).colwise().squaredNorm();
  Mixes mixes{Matrix::Identity(modes.cols(), count), count};
  Index next = 1;
  for (Index axis = 1; axis < count; ++axis, ++next) {
    const Matrix earlier = mixes.columns.leftCols(axis);
    const StableIndex index{Points(product(modes, earlier))};
    const Adjacency lists = index.nearest(
        index.everyone(), std::clamp<Index>(modes.rows() / 10, 1, kPredictors), context);
    const Matrix rest = unpredicted(modes, lists);
    // Near 0 for a harmonic, and near 1 for a new direction.
    const RowVector unexplained = rest.colwise().squaredNorm().cwiseQuotient(spreads);
    while (next < modes.cols() && !(unexplained[next] > 0.5)) ++next;
    Matrix mix = Matrix::Zero(modes.cols(), 1);
    // If nothing is new, the lowest mode that is not yet taken will do.
    Index unused = 0;
    while (unused + 1 < modes.cols() && earlier.row(unused).squaredNorm() > 0.5) ++unused;
    mix(next < modes.cols() ? next : unused, 0) = 1;
    if (next > axis) mixes.wanted = 3 * next / 2 + 4;
    if (next > axis && next < modes.cols()) {
      // A second wave across the strip costs four times the first.
      const Index width = (spectrum.values.array() < 2.5 * spectrum.values[next]).count();
      mix = even_mix(modes, rest.leftCols(width), lists, context).value_or(mix);
    }
    orthonormalize(mix, earlier);
    mixes.columns.col(axis) = mix;
  }
  return mixes;
}

}  // namespace

Spectrum without_harmonics(const Bottom& bottom, Index count, Index most, const Context& context) {
  Spectrum spectrum;
  Mixes mixes{{}, count};
  while (spectrum.values.size() < std::min(mixes.wanted, most)) {
    spectrum = bottom(std::min(mixes.wanted, most));
    mixes = new_directions(spectrum, count, context);
  }
  spectrum.vectors = product(spectrum.vectors, mixes.columns, context);
  spectrum.values = mixes.columns.cwiseAbs2().transpose().lazyProduct(spectrum.values).eval();
  return spectrum;
}

}  // namespace lowdim::spectral
