#include "lle/plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/require.hpp"
#include "lle/adjusted_lists.hpp"
#include "lle/trial.hpp"
#include "spectral/plan.hpp"

namespace lowdim::lle {
namespace {

/// Aligning holds a block for each patch: at most 512 MB. Single weights need far less.
constexpr Index kMostAlignedPairs = Index{1} << 26;
/// Finding jumps holds a tangent plane for each row: at most 128 MB.
constexpr Index kMostPlaneValues = Index{1} << 24;

/// Maps of clean sheets by single weights measure about 0.965. Restoring would take twice as long
/// as the rest of their fit, and gain them little.
constexpr double kFaithfulByWeights = 0.95;
/// Whitened maps of rolls and of creased sheets reach this, also under slight noise.
constexpr double kGood = 0.91;
/// Sheets that noise has thickened only a little still reach this.
constexpr double kBlurred = 0.8;
/// Stretching and noise leave the trust above this.
constexpr double kOneToOne = 0.95;
/// A map that keeps lengths is not stretched, so its strangers come from an overlap. Short cuts
/// between layers mostly leave less than this, and a few in a hundred right maps do.
constexpr double kPoorTrustOfLengths = 0.98;
/// Layers that the graph has merged leave a thick slab, whose map keeps less than this.
constexpr double kPoorRecallOfLayers = 0.91;
/// Maps that differ by less are as good, and the one that also keeps lengths wins.
constexpr double kRecallError = 0.02;
/// The zigzag of paths leaves a stress of up to 0.06, and a short cut or a dome 0.09 or more.
constexpr double kStrained = 0.075;
/// A hemisphere is flattened with less stress than this.
constexpr double kTorn = 0.12;
/// So is a sphere down to 20 degrees below its equator, but not a nearly closed one.
constexpr double kCrumpled = 0.135;

bool is_one_to_one(const Fidelity& map) { return map.trust >= kOneToOne; }
bool is_sound(const Verdict& map) {
  return is_one_to_one(map) && map.stress.value_or(0) <= kStrained;
}
bool is_crumpled(const Verdict& map) { return map.stress.value_or(0) > kCrumpled; }
bool is_thick(const Chart& chart) {
  return chart.geometry.dimension > static_cast<double>(chart.n_axes) + 0.5;
}
double merit(const Verdict& map) { return map.even_recall + (map.stress ? kRecallError : 0); }

bool has_labels(const LleOptions& options) {
  return options.label_weight > 0 && options.labels &&
         std::any_of(options.labels->begin(), options.labels->end(),
                     [](RowId id) { return id >= 0; });
}

/// The least `n_neighbors` with which `method` is defined on a sheet of this dimension.
Index fewest_lle_neighbors(LleMethod method, Index dimension) {
  switch (method) {
    case LleMethod::standard:
      return 1;
    case LleMethod::hessian:
      return dimension * (dimension + 3) / 2 + 1;
    case LleMethod::ltsa:
      return dimension + 2;
    case LleMethod::modified:
      return dimension;
    default:
      return std::max<Index>(3, dimension + 1);
  }
}

Objective lle_objective(LleMethod method, bool is_aligned) {
  switch (method) {
    case LleMethod::standard:
      return Objective::standard_weights;
    case LleMethod::modified:
      return Objective::modified_weights;
    case LleMethod::hessian:
      return Objective::hessian;
    case LleMethod::ltsa:
      return Objective::ltsa;
    case LleMethod::paper:
      return Objective::least_squares_weights;
    default:
      return is_aligned ? Objective::aligned_weights : Objective::affine_weights;
  }
}

void check_options(const Rows& rows, const LleOptions& options) {
  require(options.reg >= 0 && options.reg < 1e100, "reg must be from 0 to 1e100, got ", options.reg,
          ".");
  require(options.label_weight >= 0 && options.label_weight <= 1,
          "label_weight must be from 0 to 1, got ", options.label_weight, ".");
  require(!options.neighbors || (!options.homogenize && options.label_weight == 0),
          "homogenize and label_weight choose their own neighbours, so neighbors cannot be given.");
  require(options.restore_lengths != Restore::always ||
              (is_self_correcting(options) && options.label_weight == 0),
          "restore_lengths=True is for method='affine' without labels; Isomap also keeps lengths.");
  if (options.label_weight == 0) return;
  const auto is_label = [&](RowId label) { return label >= -1 && label < rows.rows(); };
  require(options.labels && rows.rows() > 0 && count_of(*options.labels) == rows.rows() &&
              std::all_of(options.labels->begin(), options.labels->end(), is_label),
          "label_weight needs a label for each of the ", rows.rows(), " rows.");
  require(options.n_landmarks == kAutomatic || options.n_landmarks == kEveryRow,
          "Labels belong to rows, and not to landmarks; use n_landmarks=None.");
}

}  // namespace

bool is_self_correcting(const LleOptions& options) {
  return !options.classical && options.method == LleMethod::affine && !has_labels(options);
}

Request plan_request(const Rows& rows, const LleOptions& options, const Context& context) {
  check_options(rows, options);
  Request request(options);
  request.fewest_neighbors = [&options](Index dimension) {
    const Index fewest = fewest_lle_neighbors(options.method, dimension);
    return options.classical ? fewest : std::max({fewest, dimension + 1, Index{3}});
  };
  request.needs_coordinates = true;
  request.n_centroids = has_labels(options) ? kEveryRow : options.n_landmarks;
  request.is_sample = options.is_sample;
  request.adapts_lists = is_self_correcting(options);
  if (request.adapts_lists) {
    request.trial = [&context](const Points& points, Index dimension) {
      return trial_recall(points, dimension, context);
    };
  }
  if (options.classical) {
    // It promises scikit-learn's map. Its weights reach a stray as it is, but LTSA and Hessian LLE
    // have no place for a row that is in no patch.
    request.exact = Exactness::always;
    if (options.method != LleMethod::ltsa && options.method != LleMethod::hessian)
      request.strays = Strays::kept;
  } else {
    request.lengthen = Lengthen::always;
  }
  if (options.method == LleMethod::paper) {
    if (request.whiten == Whiten::automatic) request.whiten = Whiten::never;
    if (request.n_centroids == kAutomatic) request.n_centroids = kEveryRow;
    request.exact = Exactness::always;
    request.strays = Strays::kept;
  }
  const Adjustment adjustment{options.homogenize, has_labels(options) ? options.label_weight : 0};
  if (adjustment.homogenize || adjustment.label_weight > 0) {
    request.own_lists = [&, adjustment](const StableIndex& index, const RowIds& ids, Index count) {
      RowIds labels = adjustment.label_weight > 0 ? picked(*options.labels, ids) : RowIds();
      return adjusted_lists(index, std::move(labels), count, adjustment, context);
    };
  }
  return request;
}

ChartPlan plan_chart(const LleOptions& options, const Request& request, const Geometry& geometry,
                     Index size, Index n_columns) {
  const Index n_axes = std::min(request.n_components, size - 1);
  ChartPlan plan;
  // One weight vector a row leaves a thin sheet free to bend, so there whole patches are aligned.
  const bool is_aligned = geometry.is_thin && size <= spectral::kMostRowsSolved &&
                          size * request.n_neighbors * request.n_neighbors <= kMostAlignedPairs;
  plan.objective = lle_objective(options.method, is_aligned);
  // Rows that form no sheet have no lengths that a map could keep.
  if (is_self_correcting(options) &&
      (geometry.is_thin || options.restore_lengths == Restore::always))
    plan.restore = options.restore_lengths;
  if (plan.restore == Restore::automatic && n_axes == 1) plan.restore = Restore::always;
  plan.lengths = usual_lengths(request.n_components);

  // Only a curved sheet has layers to jump between, or a height to fold along.
  if (!geometry.is_thin || n_columns <= n_axes || options.classical ||
      options.method == LleMethod::standard || options.method == LleMethod::paper) {
    return plan;
  }
  if (is_aligned && !request.is_foreign() && size * n_columns * n_axes <= kMostPlaneValues) {
    plan.pruning = {n_axes, request.n_neighbors,
                    geometry.dimension + 0.5 < static_cast<double>(n_axes)};
  }
  plan.turns_folds_away = n_axes > 1 && size >= n_axes + spectral::kFewestJudged;
  return plan;
}

bool needs_no_restoring(const Fidelity& map, Objective objective) {
  return map.even_recall >=
         (objective == Objective::affine_weights ? kFaithfulByWeights : spectral::kFaithful);
}

bool is_better(const Verdict& challenger, const Verdict& holder) {
  // A sphere cannot keep its lengths. Its LLE map is stretched but whole, and one that keeps more
  // neighbours may do so by tearing or crumpling.
  const bool holds = (is_one_to_one(holder) && challenger.stress.value_or(0) > kTorn) ||
                     (holder.trust >= spectral::Advice().least_trust && is_crumpled(challenger));
  if (!holder.stress && holds) return false;
  return merit(challenger) > merit(holder);
}

std::optional<Request> second_request(const Input& input, const Chart& chart, const Verdict& map,
                                      const LleOptions& options, const Context& context) {
  // The whitened map is judged by itself, so that no affine map of the rows changes whether it is
  // kept. Whitening can spoil even a sound map, where it magnifies noise or many faint directions
  // in which the sheet bends. A surface in three columns has just one of those.
  const bool is_suspect = merit(map) < kGood && (is_thick(chart) || chart.points().cols() > 3);
  if (!is_self_correcting(options) || (is_sound(map) && !is_suspect)) return {};
  const bool drops_whitening = chart.geometry.is_whitened && options.whiten == Whiten::automatic;
  // Centroids even out noise, but may lie too far apart for the sheet's bends and gaps.
  const bool drops_centroids = !chart.rows && options.n_landmarks == kAutomatic && !is_sound(map) &&
                               !spectral::has_many_rows(input);
  if (!drops_whitening && !drops_centroids) return {};
  Request request = plan_request(input.rows, options, context);
  request.n_components = input.request.n_components;
  if (drops_centroids) request.n_centroids = kEveryRow;
  request.keeps_units = drops_whitening;
  return request;
}

bool replaces(const Verdict& second, const Verdict& first) {
  if (is_one_to_one(second) && !is_crumpled(second) && !is_one_to_one(first)) return true;
  // Pieces are easier to map than the whole.
  return second.n_charts <= first.n_charts && is_better(second, first) &&
         merit(second) > merit(first) + kRecallError;
}

bool are_rivals(const Verdict& one, const Verdict& other) {
  return one.n_charts == 1 && other.n_charts == 1 && is_one_to_one(one) && is_one_to_one(other) &&
         std::abs(merit(one) - merit(other)) < 2 * kRecallError;
}

bool shows_layers(const Chart& chart, const Verdict& map) {
  return chart.geometry.is_whitened && !(chart.rows && is_thick(chart) && merit(map) < kBlurred);
}

spectral::Joining plan_joining(const LleOptions& options, const Request& request,
                               Objective objective, const Verdict& map) {
  constexpr std::array kNames{"affine weights",       "aligned weights", "standard weights",
                              "modified weights",     "hessian",         "ltsa",
                              "least-squares weights"};
  spectral::Joining joining{kNames[static_cast<int>(objective)]};
  joining.has_unit_variance = true;
  if (options.classical) {
    joining.placement_reg = std::max(options.reg, 1e-13);
  } else {
    joining.placement_dimension = request.n_components;
  }
  spectral::Advice& advice = joining.advice;
  advice.is_supervised = has_labels(options);
  if (!map.are_layers_apart && request.n_components <= 2) advice.least_recall = kPoorRecallOfLayers;
  if (map.stress) advice.least_trust = kPoorTrustOfLengths;
  if (is_self_correcting(options)) {
    advice.spare_dimensions = 0.5;
    advice.for_sheet =
        "It folds over itself, so distant rows overlap: the sheet may be closed, or too sparsely "
        "sampled. Raise n_components, change n_neighbors, or use NeighborMap.";
  }
  return joining;
}

}  // namespace lowdim::lle
