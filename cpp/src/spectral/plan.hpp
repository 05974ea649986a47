#pragma once

#include "lowdim/spectral.hpp"
#include "prepare/adjusted_lists.hpp"
#include "prepare/anchors.hpp"
#include "prepare/fidelity.hpp"
#include "prepare/geometry.hpp"

// Every automatic choice of the graph methods. The stages carry out a plan and hold no size
// thresholds. Only the eigensolver chooses for itself, by the factors that it predicts.

namespace lowdim::spectral {

enum class Family {
  lle,
  classical_lle,  ///< Keeps the k nearest as they are wherever that can work.
  isomap,
  diffusion,
  projection,
};

/// The options of any graph method that bear on its plan.
struct Request : GraphOptions {
  Request(const GraphOptions& options, Family family) : GraphOptions(options), family(family) {}

  Family family;
  LleMethod method = LleMethod::affine;
  Index n_landmarks = kEveryRow;
  double reg = 0;
  Restore restore = Restore::never;
  Adjustment adjustment;
  const RowIds* labels = nullptr;
  bool is_sample = false;  ///< Whether the rows stand for many more.
  /// Whether `n_neighbors` was automatic, once it has been settled as the least.
  bool lists_may_grow = false;

  /// Whether the neighbours are not the nearest of these rows, so that no search may add to them.
  bool is_foreign() const { return neighbors && !neighbors->is_searched(); }

  /// Whether this is the affine method without labels, which looks for the best map. The
  /// others are what their papers say.
  bool is_self_correcting() const {
    return family == Family::lle && method == LleMethod::affine && adjustment.label_weight == 0;
  }
};

/// What is known of the data. A fit learns the facts in this order, and plans anew as it does; a
/// stage's part of the plan rests only on what is known before that stage.
struct Facts {
  Index n_rows = 0;
  Index n_columns = 0;
  bool is_sparse = false;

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
  linear_walk,   ///< The same among linear maps.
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
  IndexOptions search;
  AnchorOptions anchors;
  /// With more near copies than this among its rows, a part is taken up again without them.
  Index most_near_copies = 0;

  Index n_axes = 0;          ///< That are solved for.
  Index most_neighbors = 0;  ///< That a patch may grow to.
  Edges edges = Edges::as_found;
  Objective objective = Objective::affine_weights;
  Index path_sources = 0;  ///< Isomap's landmarks.
  Index most_modes = 0;    ///< That are looked through for axes that are no harmonics.
  Folds folds = Folds::left;
  FidelityOptions fidelity;
  Restore restore = Restore::never;
  LengthOptions lengths;
  Units units = Units::of_method;
  bool is_judged = false;  ///< Whether the map is large enough to be judged.

  Index placement_dimension = 0;  ///< As `AtlasParts::dimension`.
  double placement_reg = 0;       ///< As `AtlasParts::reg`.
};

/// The least `n_neighbors` with which `method` is defined on a sheet of this dimension.
Index fewest_lle_neighbors(LleMethod method, Index dimension);

/// What an automatic `n_neighbors` starts from.
Index usual_neighbors(const Request& request, Index n_rows);

GraphPlan plan_graph(const Request& request, const Facts& facts);

// The choices that follow the measure of a map.

struct Verdict : Fidelity {
  std::optional<double> stress{};  ///< What is left of it, if the map's lengths were restored.
};

/// Whether a map is as good as that of a clean sheet.
bool is_faithful(const Fidelity& map);

/// Whether a map is so good that its lengths are left as they are.
bool needs_no_restoring(const Fidelity& map, Objective objective);

/// Whether a map in the whitened space is kept without a look at the input's own space.
bool settles_the_space(const Verdict& map);

/// Whether a map deserves a warning.
bool is_poor(const Verdict& map);

bool is_better(const Verdict& challenger, const Verdict& holder);

/// What to try in the same space after a map on rows or on centroids, if anything. `request` has
/// its `n_neighbors` settled.
std::optional<Request> second_request(Request request, const Facts& facts, const Verdict& map,
                                      bool has_centroids);

}  // namespace lowdim::spectral
