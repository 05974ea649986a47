#pragma once

#include "lle/lengths.hpp"
#include "lle/pruning.hpp"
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
  least_squares_weights,  ///< The error under weights that are regularised only where they must be.
};

/// Checks the options. They and `context` must outlive the result.
Request plan_request(const Rows& rows, const LleOptions& options, const Context& context);

/// Whether this is the affine method without labels, which looks for the best map. The others are
/// what their papers say.
bool is_self_correcting(const LleOptions& options);

struct ChartPlan {
  Objective objective = Objective::affine_weights;
  std::optional<PruningOptions> pruning;  ///< If edges that jump between layers are dropped.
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
  bool are_layers_apart = true;
  std::size_t n_charts = 1;
};

/// Whether a map is so good that its lengths are left as they are.
bool needs_no_restoring(const Fidelity& map, Objective objective);

bool is_better(const Verdict& challenger, const Verdict& holder);

/// What to try after the `map` whose largest chart this is, if anything: the rows in their own
/// units, or in place of their centroids, or both.
std::optional<Request> second_request(const Input& input, const Chart& chart, const Verdict& map,
                                      const LleOptions& options, const Context& context);

/// Whether the map of that request measures enough better than the first.
bool replaces(const Verdict& second, const Verdict& first);

/// Whether the measure cannot tell which of two maps is right.
bool are_rivals(const Verdict& one, const Verdict& other);

/// Whether rows that are far apart in the chart's space are so on the sheet, and not by noise that
/// whitening has magnified.
bool shows_layers(const Chart& chart, const Verdict& map);

spectral::Joining plan_joining(const LleOptions& options, const Request& request,
                               Objective objective, const Verdict& map);

}  // namespace lowdim::lle
