#include "lle/alignment.hpp"

#include <algorithm>
#include <cmath>

#include "graph/components.hpp"
#include "lle/assembly.hpp"

namespace lowdim::lle {
namespace {

/// Adds factor * a b^T to the lower triangle.
template <class A, class B>
void add_outer(Block& block, double factor, const A& a, const B& b) {
  for (Index row = 0; row < a.size(); ++row) {
    const double scaled = factor * a[row];
    for (Index col = 0; col <= row; ++col) block(row, col) += scaled * b[col];
  }
}

/// I - U U^T, for the columns U of `scores`.
void add_complement(Block& block, const Matrix& scores) {
  block.diagonal().head(scores.rows()).array() += 1;
  for (Index axis = 0; axis < scores.cols(); ++axis) {
    add_outer(block, -1, scores.col(axis), scores.col(axis));
  }
}

/// The error of rebuilding the row by its tangent weights.
void add_affine(const Patch& patch, Block& block) {
  Vector weights = Vector::Constant(patch.size() + 1, -1);
  patch.tangent_weights(weights.head(patch.size()));
  add_outer(block, 1, weights, weights);
}

/// What no affine function of the tangent coordinates explains: I - 1 1^T / k - U U^T.
void add_ltsa(const Patch& patch, Block& block) {
  add_complement(block, patch.scores());
  block.topLeftCorner(patch.size(), patch.size()).array() -= 1 / static_cast<double>(patch.size());
}

/// H H^T, where H is the products of tangent coordinates, made orthonormal to the affine functions.
void add_hessian(const Patch& patch, Block& block) {
  const Matrix& scores = patch.scores();
  Matrix basis(patch.size(), patch.size());
  Index count = 0;
  const auto extend = [&](Vector column) {
    const double before = column.norm();
    for (Index at = 0; at < 2 * count; ++at) {
      column -= basis.row(at % count).dot(column) * basis.row(at % count).transpose();
    }
    if (count == patch.size() || !(column.norm() > 1e-7 * before)) return false;
    basis.row(count++) = column.normalized();
    return true;
  };
  extend(Vector::Ones(patch.size()));
  for (Index a = 0; a < scores.cols(); ++a) extend(scores.col(a));
  for (Index a = 0; a < scores.cols(); ++a) {
    for (Index b = a; b < scores.cols(); ++b) {
      if (!extend(scores.col(a).cwiseProduct(scores.col(b)))) continue;
      add_outer(block, 1, basis.row(count - 1), basis.row(count - 1));
    }
  }
}

/// The variance after the first `count` directions, over that in them.
double tail_ratio(const Vector& variances, Index count) {
  count = std::min(count, variances.size());
  return variances.tail(variances.size() - count).sum() / variances.head(count).sum();
}

double median_tail_ratio(const Rows& points, const Adjacency& graph, Index dimension,
                         const Context& context) {
  std::vector<double> ratios(graph.size());
  for_each_patch(points, graph, points, context, [&](Patch& patch, Index row) {
    patch.decompose(0, Patch::Around::origin);
    ratios[row] = patch.variances()[0] > 0 ? tail_ratio(patch.variances(), dimension) : 0;
  });
  std::sort(ratios.begin(), ratios.end());
  return (ratios[(ratios.size() - 1) / 2] + ratios[ratios.size() / 2]) / 2;
}

/// The s weight vectors W = V H + (1 - a) w 1^T, where V spans the patch's near null space, w is
/// the regularised weights, a = |V^T 1| / sqrt(s), and the reflection H takes V^T 1 to a 1.
/// With P = V V^T and q = P 1 / a, the block needs neither V nor H:
///   W W^T = P + (1 - a) (q w^T + w q^T) + s (1 - a)^2 w w^T,   W 1 = q + s (1 - a) w.
void add_modified(Patch& patch, double median_ratio, double reg, Block& block) {
  const Index size = patch.size();
  patch.decompose(size, Patch::Around::origin);
  const Vector& variances = patch.variances();
  Index leading = 1;
  while (leading < variances.size() && variances[leading] > 1e-12 * variances[0] &&
         !(tail_ratio(variances, leading) < median_ratio * (1 - 1e-9))) {
    ++leading;
  }
  const auto s = static_cast<double>(size - leading);
  Vector w(size);
  patch.regularized_weights(reg, w);
  Vector q = Vector::Ones(size);
  // The block is semi-definite only if P projects exactly, which faint scores would spoil.
  Matrix span = patch.scores().leftCols(leading);
  for (Index axis = 0; axis < leading; ++axis) {
    auto column = span.col(axis);
    for (Index at = 0; at < axis; ++at) column -= span.col(at).dot(column) * span.col(at);
    column.normalize();
    q -= column.dot(q) * column;
  }
  const double a = s > 0 && q.norm() > 1e-8 ? q.norm() / std::sqrt(s) : 0;
  q *= a > 0 ? 1 / a : 0;
  const double count = std::max(s, 1.0);  // A patch without a null space keeps w alone.
  add_complement(block, span);
  add_outer(block, 1 - a, q, w);
  add_outer(block, 1 - a, w, q);
  add_outer(block, count * (1 - a) * (1 - a), w, w);
  block.row(size).head(size) = -(q + count * (1 - a) * w);
  block(size, size) = count;
}

}  // namespace

Adjacency alignment_matrix(const Rows& points, const Adjacency& graph, LleMethod method,
                           Index dimension, double reg, const Context& context) {
  if (method == LleMethod::modified) {
    const double median = median_tail_ratio(points, graph, dimension, context);
    const auto fill = [&](Patch& patch, Index, Block& block) {
      add_modified(patch, median, reg, block);
    };
    return assemble(points, graph, fill, context);
  }

  // These patches leave out their own row, so a row that is in no patch is tied by its weights.
  // On a curve the Hessian has too few constraints, one for each distinct patch, so all rows are.
  std::vector<char> tied(graph.size(), 1);
  if (method == LleMethod::ltsa || (method == LleMethod::hessian && dimension > 1)) {
    for (const RowId target : graph.targets) tied[target] = 0;
  }
  // A patch across a crease misjudges the true coordinates too, so rough patches count for less.
  // Those of a smooth sheet flatten in proportion to the number of rows.
  const double usual = 10 / static_cast<double>(graph.size());
  const auto fill = [&](Patch& patch, Index row, Block& block) {
    patch.decompose(dimension);
    (method == LleMethod::hessian ? add_hessian : add_ltsa)(patch, block);
    if (tied[row]) add_affine(patch, block);
    if (method == LleMethod::affine) block /= 1 + patch.share_outside(dimension) / usual;
  };
  Adjacency matrix = assemble(points, graph, fill, context);
  if (method == LleMethod::affine || connected_components(matrix, context).count == 1)
    return matrix;
  std::fill(tied.begin(), tied.end(), 1);
  return assemble(points, graph, fill, context);
}

}  // namespace lowdim::lle
