#include "space/patch.hpp"

#include <algorithm>
#include <cmath>

#include "base/magnitude.hpp"
#include "kernels/long_rows.hpp"
#include "linalg/product.hpp"
#include "linalg/small.hpp"

namespace lowdim {
namespace {

constexpr Index kLongRow = 64;

/// rows rows^T. Plain loops beat the packed product on the narrowest patches.
template <class Operand>
void gram_of_rows(const Operand& rows, Matrix& gram) {
  gram.resize(rows.rows(), rows.rows());
  if (rows.rows() * rows.size() > 1000) return multiply(rows, rows.transpose(), gram);
  for (Index a = 0; a < rows.rows(); ++a) {
    for (Index b = 0; b <= a; ++b) {
      double sum = 0;
      for (Index c = 0; c < rows.cols(); ++c) sum += rows(a, c) * rows(b, c);
      gram(a, b) = gram(b, a) = sum;
    }
  }
}

/// The same for rows that are longer than they are many, which are not worth packing.
void gram_of_long_rows(const Matrix& rows, Matrix& gram) {
  if (rows.cols() < kLongRow) return gram_of_rows(rows, gram);
  gram.resize(rows.rows(), rows.rows());
  const kernels::RowSet<const double> all{rows.data(), rows.rows(), rows.cols()};
  kernels::active<kernels::LongRows>().dots(all, all, rows.cols(),
                                            {gram.data(), gram.rows(), gram.cols()});
}

void prefetch_row(const Rows& points, Index row) {
  const auto* bytes = static_cast<const char*>(points.stored_row(row));
  for (Index at = 0; bytes && at < points.row_bytes(); at += 64) __builtin_prefetch(bytes + at);
}

}  // namespace

void Patch::gather(const Rows& points, IdRange members, const Rows& origins, Index row) {
  const Index cols = points.cols();
  origin_.resize(cols);
  origins.read(row, origin_.data());
  offsets_.resize(members.size(), cols);
  for (Index at = 0; at < members.size(); ++at) {
    if (cols >= kLongRow && at + 1 < members.size()) prefetch_row(points, members[at + 1]);
    double* offset = &offsets_(at, 0);
    const double* stored = points.double_row(members[at]);
    if (!stored) points.read(members[at], offset);
    const double* values = stored ? stored : offset;
    for (Index c = 0; c < cols; ++c) offset[c] = values[c] - origin_[c];
  }
  offsets_ *= unit_factor(offsets_.cwiseAbs().maxCoeff());
}

void Patch::center(Around around) {
  const Index cols = offsets_.cols();
  roots_.setOnes(size());
  if (around == Around::near_mean) {
    roots_ = offsets_.rowwise().squaredNorm();
    roots_ = (roots_.array() + 1e-10 * roots_.maxCoeff() + 1e-200).inverse();
  }
  roots_ /= roots_.sum();
  mean_.setZero(cols);
  for (Index at = 0; around != Around::origin && at < size(); ++at) {
    for (Index c = 0; c < cols; ++c) mean_[c] += roots_[at] * offsets_(at, c);
  }
  roots_ = roots_.cwiseSqrt();
  centred_.resize(size(), cols);
  for (Index at = 0; at < size(); ++at) {
    for (Index c = 0; c < cols; ++c) centred_(at, c) = roots_[at] * (offsets_(at, c) - mean_[c]);
  }
}

void Patch::decompose(Index count, Around around) {
  center(around);
  // centred = U S V^T, from the smaller of its two Gram matrices.
  const bool narrow = centred_.cols() <= size();
  if (narrow) {
    gram_of_rows(centred_.transpose(), gram_);
  } else {
    gram_of_long_rows(centred_, gram_);
  }
  small_eigen(gram_, variances_, vectors_);
  variances_ = variances_.cwiseMax(0);
  count = std::min(count, variances_.size());
  scores_.setZero(size(), count);
  origin_scores_.setZero(count);
  const Vector along_mean = narrow ? Vector() : Vector(centred_.lazyProduct(mean_.transpose()));
  // A new row may lie far from a sliver of a patch, so its weights give up on the sliver sooner.
  const double faint = (around == Around::near_mean ? 1e-5 : 1e-9) * variances_[0];
  for (Index axis = 0; axis < count && variances_[axis] > 1e-14 * variances_[0]; ++axis) {
    const double variance = variances_[axis];
    const double fade = 1 / std::sqrt(1 + (faint / variance) * (faint / variance));
    if (narrow) {
      const double factor = fade / std::sqrt(variance);
      for (Index c = 0; c < centred_.cols(); ++c) {
        const double step = factor * vectors_(c, axis);
        for (Index at = 0; at < size(); ++at) scores_(at, axis) += centred_(at, c) * step;
        origin_scores_[axis] -= mean_[c] * step;
      }
    } else {
      for (Index at = 0; at < size(); ++at) {
        scores_(at, axis) = fade * vectors_(at, axis);
        origin_scores_[axis] -= scores_(at, axis) * along_mean[at] / variance;
      }
    }
  }
}

double Patch::share_outside(Index count) const {
  const double outside = variances_.tail(std::max<Index>(0, variances_.size() - count)).sum();
  return outside > 0 ? outside / variances_.sum() : 0;
}

Matrix Patch::directions() const {
  Matrix rows = scores_.transpose().lazyProduct(centred_);
  for (Index axis = 0; axis < rows.rows(); ++axis) rows.row(axis).normalize();
  return rows;
}

void Patch::tangent_weights(Eigen::Ref<Vector> weights) const {
  double sum = 0;
  for (Index at = 0; at < size(); ++at) {
    double along = roots_[at];
    for (Index axis = 0; axis < scores_.cols(); ++axis) {
      along += scores_(at, axis) * origin_scores_[axis];
    }
    sum += weights[at] = roots_[at] * along;
  }
  for (Index at = 0; at < size(); ++at) weights[at] += (1 - sum) * roots_[at] * roots_[at];
}

void Patch::regularized_weights(double reg, Eigen::Ref<Vector> weights) {
  gram_of_long_rows(offsets_, gram_);
  const double trace = gram_.trace();
  gram_.diagonal().array() += trace > 0 ? std::max(reg, 1e-13) * trace : 1;
  weights.setOnes();
  small_solve(gram_, weights.data());
  double sum = 0;  // A plain loop, so that the rounding does not depend on where `weights` lies.
  for (Index at = 0; at < size(); ++at) sum += weights[at];
  weights /= sum;
}

void Patch::combine(const Rows& points, IdRange members, const Eigen::Ref<const Vector>& weights,
                    double* out) {
  // As steps from the first member, which keeps the digits that a large offset would take.
  const Index cols = points.cols();
  buffer_.resize(2 * cols);
  double* first = buffer_.data();
  double* values = first + cols;
  points.read(members[0], first);
  std::fill_n(out, cols, 0.0);
  for (Index at = 1; at < members.size(); ++at) {
    const double* stored = points.double_row(members[at]);
    if (!stored) points.read(members[at], values);
    const double* member = stored ? stored : values;
    for (Index c = 0; c < cols; ++c) out[c] += weights[at] * (member[c] - first[c]);
  }
  for (Index c = 0; c < cols; ++c) out[c] += first[c];
}

Index patches_per_chunk(const Rows& points, const Adjacency& graph) {
  const Index members = 1 + graph.offsets.back() / std::max<Index>(1, graph.size());
  return 1 + (Index{1} << 19) / (members * members * (points.cols() + 8));
}

}  // namespace lowdim
