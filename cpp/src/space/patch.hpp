#pragma once

#include "base/adjacency.hpp"
#include "lowdim/context.hpp"
#include "lowdim/rows.hpp"

namespace lowdim {

/// The local geometry of a few rows around an origin. One object serves a run of patches, so that
/// its arrays are allocated once.
class Patch {
 public:
  /// Reads the `members` of `points`, as seen from row `row` of `origins`.
  void gather(const Rows& points, IdRange members, const Rows& origins, Index row);

  /// One row for each member, multiplied by a power of two that brings them to order 1.
  const Matrix& offsets() const { return offsets_; }
  Index size() const { return offsets_.rows(); }

  enum class Around {
    mean,       ///< Principal directions.
    near_mean,  ///< The same, with members weighted by their inverse squared distance.
    origin,     ///< Singular directions of the offsets.
  };

  /// Finds the leading `count` directions, or as many as the patch has room for.
  void decompose(Index count, Around around = Around::mean);

  /// The sums of squares along all directions, falling.
  const Vector& variances() const { return variances_; }

  /// The share of the variance that lies outside the leading `count` directions.
  double share_outside(Index count) const;

  /// The members' coordinates, as orthonormal columns. Those without variance fade to zero.
  const Matrix& scores() const { return scores_; }

  /// The directions, as orthonormal rows.
  Matrix directions() const;

  /// The least-norm weights that sum to one and rebuild the origin within those directions.
  void tangent_weights(Eigen::Ref<Vector> weights) const;

  /// The weights that sum to one and minimise the error plus reg * trace * |weights|^2.
  /// Needs no `decompose`.
  void regularized_weights(double reg, Eigen::Ref<Vector> weights);

  /// Writes the sum of the `members` of `points` under `weights`, which sum to one.
  void combine(const Rows& points, IdRange members, const Eigen::Ref<const Vector>& weights,
               double* out);

 private:
  void center(Around around);

  RowVector origin_;
  std::vector<double> buffer_;
  Matrix offsets_;
  Vector roots_;  // Square roots of the members' importances, which sum to one.
  RowVector mean_;
  Matrix centred_;
  Matrix gram_;
  Matrix vectors_;
  Vector variances_;
  Matrix scores_;
  Vector origin_scores_;
};

/// How many patches make a chunk of parallel work.
Index patches_per_chunk(const Rows& points, const Adjacency& graph);

/// Calls `body(patch, row)` in parallel, with each row's neighbours gathered around that row.
template <class Body>
void for_each_patch(const Rows& points, const Adjacency& graph, const Rows& origins,
                    const Context& context, const Body& body, const char* stage = nullptr) {
  const auto chunk = [&](Index begin, Index end) {
    Patch patch;
    for (Index row = begin; row < end; ++row) {
      patch.gather(points, graph.row(row), origins, row);
      body(patch, row);
    }
  };
  context.parallel_for(graph.size(), patches_per_chunk(points, graph), chunk, stage);
}

}  // namespace lowdim
