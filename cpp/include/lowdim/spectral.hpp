#pragma once

#include <string>

#include "lowdim/atlas.hpp"
#include "lowdim/eigen_options.hpp"
#include "lowdim/neighbor_graph.hpp"
#include "lowdim/plan.hpp"

// The methods that embed a neighbour graph by its eigenvectors. Rows must be finite.

namespace lowdim {

/// For `n_components`, the maximum-likelihood dimension; for the others, what the data needs.
inline constexpr Index kAutomatic = -1;
/// For `n_landmarks`, no landmarks.
inline constexpr Index kEveryRow = 0;

struct GraphOptions {
  Index n_components = 2;
  /// Raising it evens out noise, and risks joining layers of the sheet. `kAutomatic` is 12, but
  /// the affine method takes up to 24 on a curve.
  Index n_neighbors = 12;
  Whiten whiten = Whiten::never;
  /// Takes the place of the search, and turns automatic whitening and landmarks off. Each row keeps
  /// the nearest `n_neighbors` of its list, and their lengths are those in the rows.
  std::optional<NeighborGraph> neighbors;
  /// Chooses the landmarks.
  std::uint64_t seed = 0;
  /// LLE, LPP and whitening need coordinates, and so "euclidean"; for angles, pass
  /// `rows.unit_length()`. With "precomputed", the rows are a symmetric table of distances.
  Metric metric = {};
};

enum class LleMethod {
  affine,    ///< Exact weights within each tangent plane.
  standard,  ///< Regularised weights (Roweis and Saul, 2000).
  modified,  ///< Several weight vectors a row (Zhang and Wang, 2007).
  hessian,   ///< Donoho and Grimes (2003).
  ltsa,      ///< Local tangent space alignment (Zhang and Zha, 2004).
  /// Mehta et al. (2017) as published: least-squares weights on the nearest rows that are not
  /// collinear. Nothing that is automatic is done: no whitening, landmarks or mending.
  paper,
};

/// What is 1 along each axis of an LLE map.
enum class AxisScale { variance, length };

/// When the affine method's map is moved to have the lengths of the paths through the graph.
enum class Restore {
  automatic,  ///< If it loses neighbours, and then keeps more.
  always,
  never,
};

struct LleOptions : GraphOptions, EigenOptions {
  LleOptions() { whiten = Whiten::automatic; }

  LleMethod method = LleMethod::affine;
  /// The number of k-means centroids to fit on. Fewer are quicker and average more noise away.
  Index n_landmarks = kAutomatic;
  /// The rows are a sample of many more, so automatic landmarks are always used.
  bool is_sample = false;
  /// The ridge of the standard and modified weights, relative to the trace of a patch.
  double reg = 1e-3;
  /// Keep the k nearest as they are wherever that can work, and place rows by regularised weights.
  bool classical = false;
  AxisScale scale = AxisScale::variance;
  Restore restore_lengths = Restore::automatic;
  /// Choose neighbours by their distance over the root of both rows' mean distances to their own.
  bool homogenize = false;
  /// From 0 to 1: the share of the data's diameter that is added to the distance between rows of
  /// different classes when neighbours are chosen (de Ridder et al., 2003).
  double label_weight = 0;
  /// For a `label_weight` above 0, each row's class from 0, or -1 if it is unknown.
  const RowIds* labels = nullptr;
};

struct IsomapOptions : GraphOptions {
  /// The number of rows from which paths are measured. Time and memory grow in proportion.
  Index n_landmarks = kAutomatic;
};

/// Whose eigenvalues a diffusion map reports. Each of the one is 1 minus that of the other.
enum class WalkMatrix { laplacian, transition };

/// With `alpha` and `diffusion_time` both 0, these are Laplacian eigenmaps.
struct DiffusionOptions : GraphOptions, EigenOptions {
  /// Edges weigh exp(-(length / bandwidth)^2). At 0 it is chosen from the lengths.
  double bandwidth = 0;
  /// From 0 to 1: how much of the sampling density is divided out.
  double alpha = 1;
  /// Raising it shrinks the later axes.
  double diffusion_time = 1;
  WalkMatrix eigenvalues_of = WalkMatrix::laplacian;
  /// Pass over the modes that are functions of the axes before them (Dsilva et al., 2018).
  bool skip_harmonics = false;
};

/// What the solve of one chart reports.
struct ChartReport {
  Vector eigenvalues;
  double residual = 0;
  bool converged = true;
  Index n_iter = 0;
  double bandwidth = 0;
  Index n_landmarks = 0;
};

struct Embedding {
  Matrix places;            ///< One row for each input row.
  RowIds component_labels;  ///< The chart of each input row. The largest is 0.
  double intrinsic_dimension = 0;
  bool whitened = false;
  /// Of the largest chart; `residual`, `converged` and `n_landmarks` cover all.
  ChartReport report;
  /// Reasons to doubt the map, each with what to try.
  std::vector<std::string> warnings;

  /// The atlas's points, if landmarks were used; otherwise the input rows are.
  Matrix centroids;
  AtlasParts parts;
  PlanSummary plan;  ///< What ran on the largest chart.
  /// The share of a row's neighbours that are as near on the map, once that is scaled to match.
  double neighbor_recall = 0;

  /// An atlas of the `rows` that were embedded. They and this object must outlive it.
  Atlas atlas(const Rows& rows) const {
    return {centroids.size() > 0 ? Rows(centroids) : rows, parts};
  }
};

/// Locally linear embedding that affine maps of the rows leave unchanged (Mehta et al., 2017).
Embedding affine_lle(const Rows& rows, const LleOptions& options, const Context& context);

/// The fourth step alone, for the affine or the standard method: the weights, summing to one, with
/// which each row is rebuilt from the rows listed for it.
Matrix lle_weights(const Rows& rows, const Neighbors& neighbors, const LleOptions& options,
                   const Context& context);

/// Whether the rows, as they are or whitened, lie near a sheet of at most this dimension.
bool is_thin_sheet(const Rows& rows, Index n_components, const Context& context);

/// Classical scaling of the shortest paths through the graph, in the units of the rows.
Embedding isomap(const Rows& rows, const IsomapOptions& options, const Context& context);

/// The slowest modes of a random walk on the graph.
Embedding diffusion_map(const Rows& rows, const DiffusionOptions& options, const Context& context);

}  // namespace lowdim
