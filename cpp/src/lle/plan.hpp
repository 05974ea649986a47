#pragma once

#include "lle/lengths.hpp"
#include "spectral/joining.hpp"

// The choices of LLE: before the graph is found, for each chart, and between measured maps.

namespace lowdim::lle {

using spectral::Chart;
using spectral::Input;
using spectral::Layout;
using spectral::Request;

/// What a map minimises.
enum class Objective {
  affine_weights,    ///< The error of rebuilding each row by exact weights in its tangent plane.
  aligned_weights,   ///< That and LTSA's error, with rough patches counting for less.
  standard_weights,  ///< The error under regularised weights.
  modified_weights,
  hessian,
  ltsa,
};

/// Checks the options. They and `context` must outlive the result.
Request plan_request(const Rows& rows, const LleOptions& options, const Context& context);

/// Whether this is the affine method without labels, which looks for the best map. The others are
/// what their papers say.
bool is_self_correcting(const LleOptions& options);

struct ChartPlan {
  Objective objective = Objective::affine_weights;
  Index most_neighbors = 0;  ///< That a patch may grow to.
  /// Above 0, edges that jump between layers are dropped, as long as a list keeps so many.
  Index fewest_after_pruning = 0;
  bool turns_folds_away = false;
  Restore restore = Restore::never;
  LengthOptions lengths;
};

/// For a connected graph of `size` anchors in `n_columns` dimensions, once they are whitened.
ChartPlan plan_chart(const LleOptions& options, const Request& request, const Geometry& geometry,
                     Index size, Index n_columns);

/// A measured map.
struct Verdict : Fidelity {
  std::optional<double> stress{};  ///< What is left of it, if the map's lengths were restored.
};

/// Whether a map is so good that its lengths are left as they are.
bool needs_no_restoring(const Fidelity& map, Objective objective);

/// Whether a map is kept without a try in another space, or on the rows in place of centroids.
bool is_settled(const Verdict& map);

bool is_better(const Verdict& challenger, const Verdict& holder);

/// What to try in the same space after a map on rows or on centroids, if anything.
std::optional<Request> second_request(const Input& input, const Verdict& map, bool has_centroids);

spectral::Joining plan_joining(const LleOptions& options, const Request& request,
                               Objective objective, const Verdict& map);

}  // namespace lowdim::lle
