#include "lle/pruning.hpp"

#include <algorithm>
#include <cmath>

#include "base/row_ids.hpp"
#include "space/centroids.hpp"
#include "space/patch.hpp"

namespace lowdim::lle {
namespace {

constexpr Index kLenders = 3;
/// Slopes are squared sines: just over 45 degrees, and so clear of a grid's ties, and 27 degrees.
constexpr double kSteep = 0.501;
constexpr double kGentle = 0.2;
/// Noise tilts the planes of rougher patches too far, and those of solids sooner.
constexpr double kRough = 0.1;

/// A tangent plane for each row. A patch with a jump in it is tilted, so each row borrows the
/// plane of the flattest patch among its own and its nearest neighbours'.
class TangentPlanes {
 public:
  TangentPlanes(const Rows& points, const Adjacency& graph, Index dimension, const Context& context)
      : dimension_(dimension),
        directions_(Matrix::Zero(graph.size() * dimension, points.cols())),
        lenders_(graph.size()) {
    Vector shares(graph.size());
    Adjacency with_self;
    for (RowId row = 0; row < graph.size(); ++row) {
      with_self.targets.push_back(row);
      with_self.targets.insert(with_self.targets.end(), graph.row(row).begin(),
                               graph.row(row).end());
      with_self.end_row();
    }
    for_each_patch(points, with_self, points, context, [&](Patch& patch, Index row) {
      patch.decompose(dimension);
      shares[row] = patch.share_outside(dimension);
      directions_.middleRows(row * dimension, patch.scores().cols()) = patch.directions();
    });
    for (RowId row = 0; row < graph.size(); ++row) {
      lenders_[row] = row;
      for (Index at = 0; at < std::min(kLenders, graph.row(row).size()); ++at) {
        const RowId other = graph.row(row)[at];
        if (shares[other] < shares[lenders_[row]] - 1e-9) lenders_[row] = other;
      }
    }
  }

  /// The squared length of the part of `offset` that lies in the plane at `row`.
  double square_within(Index row, const double* offset) const {
    double square = 0;
    for (Index axis = 0; axis < dimension_; ++axis) {
      const double* direction = &directions_(lenders_[row] * dimension_ + axis, 0);
      double along = 0;
      for (Index c = 0; c < directions_.cols(); ++c) along += direction[c] * offset[c];
      square += along * along;
    }
    return square;
  }

 private:
  Index dimension_;
  Matrix directions_;
  RowIds lenders_;
};

/// For each patch, the share of its variance that lies outside its plane.
Eigen::ArrayXd roughnesses(const Rows& points, const Adjacency& graph, Index dimension,
                           const Context& context) {
  Eigen::ArrayXd shares(graph.size());
  for_each_patch(points, graph, points, context, [&](Patch& patch, Index row) {
    patch.decompose(0, Patch::Around::origin);
    shares[row] = patch.share_outside(dimension);
  });
  return shares;
}

double share_below(const Eigen::ArrayXd& values, double limit) {
  return (values < limit).cast<double>().mean();
}

/// For each edge, the share of its squared length that runs across the planes at its ends.
std::vector<double> slopes_of(const Rows& points, const Adjacency& graph,
                              const TangentPlanes& planes, const Context& context) {
  std::vector<double> slopes(graph.targets.size());
  for_each_patch(points, graph, points, context, [&](Patch& patch, Index row) {
    for (Index at = 0; at < patch.size(); ++at) {
      const double* offset = &patch.offsets()(at, 0);
      const double within =
          planes.square_within(row, offset) + planes.square_within(graph.row(row)[at], offset);
      slopes[graph.offsets[row] + at] =
          1 - within / (2 * patch.offsets().row(at).squaredNorm() + 1e-300);
    }
  });
  return slopes;
}

/// The edges that have been accepted so far, in both directions.
class Fabric {
 public:
  explicit Fabric(Index size) : links_(size), parents_(all_rows(size)), marks_(size, -1) {}

  void add(RowId a, RowId b) {
    if (std::find(links_[a].begin(), links_[a].end(), b) != links_[a].end()) return;
    links_[a].push_back(b);
    links_[b].push_back(a);
    parents_[root(a)] = root(b);
  }

  bool are_connected(RowId a, RowId b) { return root(a) == root(b); }

  /// Whether at most four steps lead from one to the other.
  bool are_close(RowId a, RowId b) {
    const auto mark = [&](RowId row) {
      for (const RowId next : links_[row]) marks_[next] = a;
    };
    const auto meets = [&](RowId row) {
      return std::any_of(links_[row].begin(), links_[row].end(),
                         [&](RowId next) { return marks_[next] == a; });
    };
    mark(a);
    if (meets(b)) return true;
    std::for_each(links_[a].begin(), links_[a].end(), mark);
    return std::any_of(links_[b].begin(), links_[b].end(), meets);
  }

 private:
  RowId root(RowId row) {
    while (parents_[row] != row) row = parents_[row] = parents_[parents_[row]];
    return row;
  }

  std::vector<RowIds> links_;
  RowIds parents_;
  RowIds marks_;  // For each row, the last one from which it was reached in two steps.
};

/// Takes the edges from the shortest and most level on. One that joins two pieces is kept, as in
/// Kruskal's algorithm. Any other must not be steep, and its ends must already be close, unless its
/// slope is below `level`.
Adjacency woven(const Adjacency& graph, const std::vector<double>& slopes, double level,
                const Context& context) {
  struct Candidate {
    float cost;  // Rounded, so that rounding errors do not break ties.
    RowId row;
    Index edge;
  };
  const double unit = *std::max_element(graph.values.begin(), graph.values.end());
  std::vector<Candidate> waiting;
  for (RowId row = 0; row < graph.size(); ++row) {
    for (Index edge = graph.offsets[row]; edge < graph.offsets[row + 1]; ++edge) {
      // A step across the planes counts twice.
      const double cost = graph.values[edge] / unit * std::sqrt(1 + 3 * slopes[edge]);
      waiting.push_back({static_cast<float>(cost), row, edge});
    }
  }
  std::stable_sort(waiting.begin(), waiting.end(),
                   [](const Candidate& a, const Candidate& b) { return a.cost < b.cost; });

  Fabric fabric(graph.size());
  std::vector<char> is_kept(graph.targets.size());
  for (const auto& [cost, row, edge] : waiting) {
    poll_now_and_then(edge, context);
    const RowId target = graph.targets[edge];
    if (!fabric.are_connected(row, target) ||
        (slopes[edge] <= kSteep && (slopes[edge] < level || fabric.are_close(row, target)))) {
      fabric.add(row, target);
      is_kept[edge] = 1;
    }
  }
  Adjacency kept;
  for (Index row = 0; row < graph.size(); ++row) {
    for (Index edge = graph.offsets[row]; edge < graph.offsets[row + 1]; ++edge) {
      if (is_kept[edge]) kept.add(graph.targets[edge], graph.values[edge]);
    }
    kept.end_row();
  }
  return kept;
}

/// Fills each list up to `fewest` rows, with the nearest of those that are the fewest steps away.
Adjacency refilled(const Rows& points, const Adjacency& graph, Index fewest,
                   const Context& context) {
  const Adjacency links = symmetrized(graph, context);
  Adjacency filled;
  for (RowId row = 0; row < graph.size(); ++row) {
    poll_now_and_then(row, context);
    if (graph.row(row).size() >= fewest) {
      for (Index edge = graph.offsets[row]; edge < graph.offsets[row + 1]; ++edge)
        filled.add(graph.targets[edge], graph.values[edge]);
    } else {
      RowIds met{row};
      for (Index at = 0; at < count_of(met) && count_of(met) <= fewest;) {
        for (const Index end = count_of(met); at < end; ++at) {
          for (const RowId next : links.row(met[at])) {
            if (std::find(met.begin(), met.end(), next) == met.end()) met.push_back(next);
          }
        }
      }
      const Matrix rows = points.gather(met);
      const Vector distances = (rows.rowwise() - rows.row(0)).rowwise().stableNorm();
      const Eigen::VectorXf rounded = (distances / distances.maxCoeff()).cast<float>();
      RowIds order = all_rows(rows.rows());
      std::stable_sort(order.begin(), order.end(),
                       [&](RowId a, RowId b) { return rounded[a] < rounded[b]; });
      for (Index at = 1; at < rows.rows(); ++at) {
        const RowId other = met[order[at]];
        if (at <= fewest || std::count(graph.row(row).begin(), graph.row(row).end(), other) > 0)
          filled.add(other, distances[order[at]]);
      }
    }
    filled.end_row();
  }
  return filled;
}

}  // namespace

bool drop_jumps(const Rows& points, Adjacency& graph, const PruningOptions& options,
                const Context& context) {
  const Index dimension = options.dimension;
  // A jump makes its patch rough. Where most patches are, true edges are as steep as jumps.
  const Eigen::ArrayXd rough = roughnesses(points, graph, dimension, context);
  const double flat = share_below(rough, kFlat);
  if (flat == 1) return true;
  Adjacency nearest;  // The lists, with those of rough patches cut short.
  for (Index row = 0; row < graph.size(); ++row) {
    const IdRange list = rough[row] < kFlat ? graph.row(row) : graph.row(row).head(3 * dimension);
    nearest.targets.insert(nearest.targets.end(), list.begin(), list.end());
    nearest.end_row();
  }
  if (flat < 0.25) {
    // Noise leaves the smaller patches as rough, and its planes still lie along the sheet.
    // Chance alone makes up to a fifth of them flat.
    const double gain = share_below(roughnesses(points, nearest, dimension, context), kFlat) - flat;
    if (gain > 0.125) return gain < 0.2;
    if (dimension > 2 || share_below(rough, kRough) < 0.5) return true;
  }
  const auto woven_by = [&](const Adjacency& patches, double level) {
    const TangentPlanes planes(points, patches, dimension, context);
    return woven(graph, slopes_of(points, graph, planes, context),
                 options.has_spare_axes ? 2 : level, context);
  };
  // A cautious first graph, which leaves every large loop open, gives the planes for the second.
  const Adjacency first = refilled(points, woven_by(nearest, -1), dimension + 2, context);
  const Adjacency kept = woven_by(first, kGentle);
  const bool are_few = 10 * kept.targets.size() > 9 * graph.targets.size();
  graph = refilled(points, kept, options.n_neighbors, context);
  return are_few;
}

}  // namespace lowdim::lle
