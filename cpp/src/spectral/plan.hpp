#pragma once

#include "lowdim/spectral.hpp"
#include "prepare/anchors.hpp"
#include "prepare/geometry.hpp"

// Every automatic choice of the graph methods. The stages carry out a plan and hold no size
// thresholds. Only the eigensolver chooses for itself, by the factors that it predicts.

namespace lowdim::spectral {

enum class Family {
  lle,
  classical_lle,  ///< Keeps the k nearest as they are wherever that can work.
  isomap,
  diffusion,
};

/// The options of any graph method that bear on its plan.
struct Request : GraphOptions {
  Request(const GraphOptions& options, Family family) : GraphOptions(options), family(family) {}

  Family family;
  LleMethod method = LleMethod::affine;
  Index n_landmarks = kEveryRow;
  double reg = 0;
};

/// What is known of the data. A fit learns the facts in this order, and plans anew as it does; a
/// stage's part of the plan rests only on what is known before that stage.
struct Facts {
  Index n_rows = 0;
  Index n_columns = 0;

  Index n_distinct = 0;    ///< The distinct rows that are worked on.
  bool is_sample = false;  ///< Whether those stand for many more.

  Index n_points = 0;  ///< Of those, the ones in the part of the graph at hand.
  Geometry geometry;   ///< Of that part.

  Index n_anchors = 0;  ///< The rows or centroids that are solved for in it.
};

/// What a map minimises.
enum class Objective {
  affine_weights,    ///< The error of rebuilding each row by exact weights in its tangent plane.
  aligned_weights,   ///< That and LTSA's error, with rough patches counting for less.
  standard_weights,  ///< The error under regularised weights.
  modified_weights,
  hessian,
  ltsa,
  path_lengths,  ///< Isomap's.
  random_walk,   ///< That of Laplacian eigenmaps and diffusion maps.
};

const char* name_of(Objective objective);

/// What becomes of a connected graph's edges before the solve.
enum class Edges { as_found, without_jumps, strays_as_leaves };

/// What becomes of a map that folds over itself.
enum class Folds { left, turned_away };

enum class Units { unit_variance, of_method };

struct GraphPlan {
  Index fewest_neighbors = 1;  ///< That the method needs for so many components.
  Index least_rank = 1;        ///< That the data must have.
  Index widest_input = 0;      ///< The most columns.

  Index sample_rows = 0;  ///< The most distinct rows to work on.
  GeometryOptions geometry;
  CentroidOptions centroids;
  AnchorOptions anchors;
  /// With more near copies than this among its rows, a part is taken up again without them.
  Index most_near_copies = 0;

  Index n_axes = 0;  ///< That are solved for.
  Edges edges = Edges::as_found;
  Objective objective = Objective::affine_weights;
  Index path_sources = 0;  ///< Isomap's landmarks.
  Folds folds = Folds::left;
  Units units = Units::of_method;
  bool is_judged = false;  ///< Whether the map is large enough to show a collapse.

  Index placement_dimension = 0;  ///< As `AtlasParts::dimension`.
  double placement_reg = 0;       ///< As `AtlasParts::reg`.
};

/// The least `n_neighbors` with which `method` is defined on a sheet of this dimension.
Index fewest_lle_neighbors(LleMethod method, Index dimension);

GraphPlan plan_graph(const Request& request, const Facts& facts);

}  // namespace lowdim::spectral
