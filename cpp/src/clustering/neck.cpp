#include "clustering/neck.hpp"

#include <algorithm>
#include <cmath>

#include "base/quantile.hpp"
#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "clustering/plan.hpp"
#include "knn_graph/heat_kernel.hpp"
#include "linalg/symmetric_eigen.hpp"
#include "loss/isotonic.hpp"

namespace lowdim::clustering {
namespace {

/// A large graph is never quite concave. Above this share of the majorant, no width is a neck.
constexpr double kNeckShare = 0.75;

/// Improves the guess `start` by locally optimal conjugate gradients (Knyazev 2001). A node's
/// volume may exceed its edges' by a weight on itself.
Vector fiedler_vector(const Adjacency& graph, const Vector& volumes, const Vector& start,
                      Index n_steps, const Context& context) {
  const Index size = graph.size();
  const Vector roots = volumes.cwiseSqrt();
  const Vector known = roots.normalized();
  const auto laplacian = [&](const Vector& x) {
    const Vector scaled = x.cwiseQuotient(roots);
    Vector image(size);
    context.parallel_for(size, 4096, [&](Index begin, Index end) {
      for (Index node = begin; node < end; ++node) {
        double sum = 0;
        for_each_edge(graph, node, [&](RowId next, double weight) {
          sum += weight * (scaled[node] - scaled[next]);
        });
        image[node] = sum / roots[node];
      }
    });
    return image;
  };
  // The vector, its last step and its residual, each with its image beneath it.
  Eigen::MatrixX3d basis = Eigen::MatrixX3d::Zero(2 * size, 3);
  const auto set_column = [&](Index c, Vector x) {
    x -= known.dot(x) * known;
    for (Index other = 0; other < c; ++other)
      x -= basis.col(other).head(size).dot(x) * basis.col(other).head(size);
    x.normalize();
    basis.col(c) << x, laplacian(x);
  };
  set_column(0, roots.cwiseProduct(start));
  for (Index step = 0; step < n_steps && size > 3; ++step) {
    const auto x = basis.col(0).head(size);
    const double value = x.dot(basis.col(0).tail(size));
    const Vector residual = basis.col(0).tail(size) - value * x;
    if (residual.norm() <= 0.01 * value + 1e-12) break;
    set_column(2, residual);
    Matrix projected = basis.topRows(size).transpose() * basis.bottomRows(size);
    if (step == 0) projected(1, 1) = 4;  // No step yet. Eigenvalues lie below 2.
    const Vector best = symmetric_eigen(-projected).vectors.col(0);
    const double length = best.tail(2).norm();
    if (length == 0) break;
    const Vector direction = basis.rightCols(2) * best.tail(2) / length;
    basis.col(1) = best[0] * direction - length * basis.col(0);
    basis.col(0) = best[0] * basis.col(0) + length * direction;
  }
  return basis.col(0).head(size).cwiseQuotient(roots);
}

/// The nodes along the Fiedler vector, which is first found among the `leaves`.
RowIds lengthwise(const Adjacency& graph, const Vector& volumes, const Labels& leaves,
                  const Context& context) {
  const Vector coarse =
      fiedler_vector(contracted(graph, leaves, context), group_sums(volumes, leaves),
                     Random(0).matrix(leaves.count, 1), 500, context);
  const Vector along = fiedler_vector(graph, volumes, coarse(leaves.of_row), 40, context);
  RowIds order = all_rows(along.size());
  std::stable_sort(order.begin(), order.end(),
                   [&](RowId a, RowId b) { return along[a] < along[b]; });
  return order;
}

/// After each node of the `order`, the width over its majorant. An edge counts times the `factors`
/// of both its ends.
std::pair<Vector, Vector> widths_and_majorant(const Adjacency& graph, const Vector& volumes,
                                              const RowIds& order, const Vector& factors,
                                              const Context& context) {
  const RowIds ranks = positions_in(order);
  Vector widths(graph.size());
  // The slopes of the majorant are the falling sequence that is nearest to the width's.
  Isotonic falling;
  double sum = 0;
  for (const RowId node : order) {
    poll_now_and_then(ranks[node], context);
    double change = 0;
    for_each_edge(graph, node, [&](RowId next, double weight) {
      change += (ranks[next] > ranks[node] ? weight : -weight) * factors[node] * factors[next];
    });
    falling.add(-change, volumes[node]);
    widths[ranks[node]] = std::max(sum += change, 1e-9);
  }
  std::vector<float> slopes;
  falling.fit(slopes);
  Vector majorant(graph.size());
  sum = 0;
  for (Index at = 0; at < graph.size(); ++at)
    majorant[at] = std::max(sum -= slopes[at] * volumes[order[at]], widths[at]);
  return {std::move(widths), std::move(majorant)};
}

}  // namespace

bool has_neck(const WalkGraph& graph, const Labels& sides, const Labels& leaves,
              const Context& context) {
  const Subgraphs parts(graph.weights, sides);
  const RowIds& nodes = parts.members[1];
  const Adjacency part = parts.of(1);
  const Vector volumes = row_sums(part).cwiseMax(1e-30);
  RowIds ids = picked(leaves.of_row, nodes);
  const RowIds order = lengthwise(part, volumes, numbered(std::move(ids), leaves.count), context);
  const auto [widths, majorant] =
      widths_and_majorant(part, volumes, order, Vector::Ones(part.size()), context);
  const auto depth = [&widths = widths](const Eigen::ArrayXd& shares) {
    const Eigen::ArrayXd roots = widths.array().sqrt();
    return (shares < kNeckShare).select(roots / shares.sqrt() - roots, 0).maxCoeff();
  };
  const double plain = depth(widths.cwiseQuotient(majorant));
  if (plain <= kLeastDepth) return false;
  if (graph.radii.size() == 0) return plain > kLeastPlaneDepth;
  if (graph.inverse_dimension < 1 / 2.5) return true;
  // Shorter edges cross where the rows are denser.
  const Vector radii = graph.radii(nodes);
  const auto [dense, most] = widths_and_majorant(
      part, volumes, order, (quantile_of(radii, 0.5) / radii.array()).sqrt(), context);
  return depth(dense.cwiseQuotient(most)) > kLeastPlaneDepth;
}

}  // namespace lowdim::clustering
