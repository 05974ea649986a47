#pragma once

#include <cstddef>
#include <cstdint>

// The forces of t-SNE, with q = 1 / (1 + |d|^2) for two places that differ by d.

namespace lowdim::kernels {

/// The tree serves maps of up to this many axes.
constexpr int kMostMapAxes = 3;
constexpr int kMostComponents = 64;
/// The points in a leaf of the tree, and the children of any other node.
constexpr std::ptrdiff_t kFanOut = 16;

/// The points of one leaf. A short leaf repeats its last point.
struct alignas(64) LeafPoints {
  float at[kMostMapAxes][kFanOut];
};

/// The children of one node. Those that it lacks have no mass, and lie where another does.
struct alignas(64) Siblings {
  float centre[kMostMapAxes][kFanOut];
  float mass[kFanOut];
  float variance[kFanOut];  ///< The mean squared distance of its points from the centre.
  float radius[kFanOut];    ///< At least the largest such distance.
};

/// The repulsion from far away at the centres of siblings, and its derivatives there.
struct alignas(64) FarField {
  float force[kMostMapAxes][kFanOut];
  float slope[kMostMapAxes][kMostMapAxes][kFanOut];
};

/// A node that is too near to act as a whole on the siblings whose bits are set.
struct NearNode {
  std::int32_t node;
  std::uint32_t siblings;
};

/// Reads the points `ids` of a map into leaves, and describes those in `leaves`.
struct LeafFill {
  const float* map;
  const std::int32_t* ids;
  std::ptrdiff_t count;  ///< At most `kFanOut` squared.
  LeafPoints* points;
  Siblings* leaves;
};

/// The children of the nodes `parents` act on one set of siblings of their level.
struct FarSum {
  const Siblings* level;
  std::ptrdiff_t target;
  const std::int32_t* parents;
  std::ptrdiff_t n_parents;
  /// Two nodes are near if their radii add up to more than this times sqrt(1 + |d|^2).
  float opening;
  FarField* field;  ///< Is added to.
  NearNode* near;   ///< With room for all those children.
};

struct FarResult {
  double total;  ///< Of q over the pairs of points that have been dealt with.
  std::ptrdiff_t n_near;
};

/// The leaves `near` act on the points of one set of sibling leaves.
struct NearSum {
  const Siblings* level;
  const LeafPoints* points;
  std::ptrdiff_t target;
  const FarField* field;
  const NearNode* near;
  std::ptrdiff_t n_near;
  float opening;
  std::int32_t* scratch;    ///< For `n_near` values.
  const std::int32_t* ids;  ///< The rows of the target's points.
  float* forces;            ///< Of all rows. Takes the sums of q^2 d.
};

/// The points that repel each other in a map of more axes than the tree serves.
constexpr std::ptrdiff_t kRepellingBlock = 64;

struct BlockSum {
  const float* map;
  std::ptrdiff_t n_axes;
  const std::int32_t* ids;
  std::ptrdiff_t count;  ///< At most `kRepellingBlock`.
  float factor;
  float* forces;  ///< Of all rows. Takes the sums of q^2 d, times `factor`.
};

/// An edge is one word, since the attraction waits for memory. The low bits name its target. The
/// others are the leading bits of the float (weight + `kLeastWeight`), which is below 2, after the
/// `kSharedWeightBits` that all such floats have in common with `kLeastWeight`.
constexpr float kLeastWeight = 0x1p-15f;
constexpr int kSharedWeightBits = 5;

/// The rows come in slices of `kFanOut`, whose edges are stored first by first, second by second.
struct Attraction {
  const float* map;
  std::ptrdiff_t n_axes;
  const std::ptrdiff_t* offsets;  ///< Of each slice.
  const std::uint32_t* edges;
  std::uint32_t target_mask;
  std::ptrdiff_t begin;  ///< The first row of a slice.
  std::ptrdiff_t end;
  float* forces;  ///< Takes the sums of weight q d, from row `begin` on.
};

struct TreeKernels {
  void (*fill_leaves)(const LeafFill&);
  FarResult (*far_sum)(const FarSum&);
  /// Returns the total of q, in which each point counts 1 with itself.
  double (*near_sum)(const NearSum&);
};

struct Forces {
  TreeKernels tree[kMostMapAxes];  ///< For maps of 1, 2 and 3 axes.
  /// Returns the total of q, in which each point counts 1 with itself.
  double (*block_sum)(const BlockSum&);
  void (*attract)(const Attraction&);
  /// The sum of weight log(weight / q). It writes no forces.
  double (*edge_loss)(const Attraction&);
};

}  // namespace lowdim::kernels
