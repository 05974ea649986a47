#include "clustering/neck.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/quantile.hpp"
#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "clustering/plan.hpp"
#include "knn_graph/heat_kernel.hpp"
#include "linalg/symmetric_eigen.hpp"
#include "loss/isotonic.hpp"

namespace lowdim::clustering {
namespace {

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

/// The nodes along the Fiedler vector, which is first found among the leaves.
RowIds lengthwise(const Part& part, const Vector& volumes, const Context& context) {
  const Labels& leaves = part.leaves;
  const Vector coarse = fiedler_vector(part.among_leaves, group_sums(volumes, leaves),
                                       Random(0).matrix(leaves.count, 1), 500, context);
  // These steps need only smooth it across a leaf.
  const Index n_steps = part.dimension < kManyDimensions ? 40 : 10;
  const Vector along =
      fiedler_vector(part.weights, volumes, coarse(leaves.of_row), n_steps, context);
  RowIds order = all_rows(along.size());
  std::stable_sort(order.begin(), order.end(),
                   [&](RowId a, RowId b) { return along[a] < along[b]; });
  return order;
}

/// The width of a graph after each node, and the least concave majorant of those.
struct Profile {
  Vector widths;
  Vector majorant;
};

/// An edge counts times the `factors` of both its ends.
Profile profile_of(const Adjacency& graph, const Vector& volumes, const RowIds& order,
                   const Vector& factors, const Context& context) {
  const RowIds ranks = positions_in(order);
  const Index size = graph.size();
  Vector sums = Vector::Zero(size + 1);  // Of the widths so far.
  double sum = 0;
  for (const RowId node : order) {
    poll_now_and_then(ranks[node], context);
    double change = 0;
    for_each_edge(graph, node, [&, own = ranks[node]](RowId next, double weight) {
      change += std::copysign(weight * factors[next], ranks[next] - own);
    });
    sum += change * factors[node];
    sums[ranks[node] + 1] = sums[ranks[node]] + sum;
  }
  // The majorant is that of a running mean, or it would rest on chance peaks. Its slopes are the
  // falling sequence that is nearest to those of the mean.
  const Vector widths = (sums.tail(size) - sums.head(size)).cwiseMax(1e-9);
  Isotonic falling;
  const Index most = size / 100;
  double last = 0;
  for (Index at = 0; at < size; ++at) {
    const Index half = std::min({most, at / 8, (size - 1 - at) / 8});
    const double mean = (sums[at + half + 1] - sums[at - half]) / static_cast<double>(2 * half + 1);
    falling.add(std::exchange(last, mean) - mean, volumes[order[at]]);
  }
  std::vector<float> slopes;
  falling.fit(slopes);
  Vector majorant(graph.size());
  sum = 0;
  for (Index at = 0; at < graph.size(); ++at)
    majorant[at] = std::max(sum -= slopes[at] * volumes[order[at]], widths[at]);
  return {widths, std::move(majorant)};
}

}  // namespace

Neck find_neck(const Part& part, bool without_tails, const Context& context) {
  const Adjacency& graph = part.weights;
  const double dimension = part.dimension;
  // In a plane a border is so short that it can follow chance gaps, so the density must fall too.
  const bool is_plane = dimension < kPlaneDimension;
  const Index size = graph.size();
  const Vector volumes = row_sums(graph).cwiseMax(1e-30);
  const RowIds order = lengthwise(part, volumes, context);
  // The edges that cross are shorter where the rows are denser.
  const Vector densities = quantile_of(part.radii, 0.5) / part.radii.array();
  const Profile plain = profile_of(graph, volumes, order, Vector::Ones(size), context);
  const Profile dense = is_plane || without_tails
                            ? profile_of(graph, volumes, order, densities.cwiseSqrt(), context)
                            : plain;
  const Profile& judged = is_plane ? dense : plain;

  // Hubs, which many rows list, leave more to chance.
  const double total = volumes.sum();
  const double chance = (is_plane ? kLeastPlaneDepth : kLeastDepth) * volumes.norm() *
                        std::sqrt(static_cast<double>(size)) / total;
  const double dense_total = volumes.dot(densities);
  const double gap = gap_share(dimension);
  // A sheet whose density changes is a little less than concave.
  const double widest = is_plane ? 2 * gap : 1;
  Neck neck;
  double before = 0;
  double dense_before = 0;
  for (Index at = 0; at + 1 < size; ++at) {
    before += volumes[order[at]];
    dense_before += volumes[order[at]] * densities[order[at]];
    const double share = judged.widths[at] / judged.majorant[at];
    if (share > widest) continue;
    const double depth = std::sqrt(plain.widths[at]) * (1 / std::sqrt(share) - 1) / chance;
    const double end = std::min(before, total - before);
    const double dense_end = 2 * before < total ? dense_before : dense_total - dense_before;
    const bool is_gap = plain.widths[at] < gap * plain.majorant[at];
    const bool is_tail = !is_gap && end < (1 - kBulkShare) * total &&
                         dense_end / end < dense.widths[at] / plain.widths[at];
    if (!(without_tails && is_tail)) neck.depth = std::max(neck.depth, depth);
    if (is_gap) neck.gap_depth = std::max(neck.gap_depth, depth);
  }
  return neck;
}

}  // namespace lowdim::clustering
