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
/// Fewer rows are allowed longer lists: the factors grow with the rows times the length squared.
constexpr Index kMostGrownPairs = Index{1} << 23;
/// Among more rows, a stress is seldom due to short cuts, and a second fit takes over a second.
constexpr Index kMostSparseRows = 10'000;

/// Maps of clean sheets by single weights measure about 0.965. Restoring would take twice as long
/// as the rest of their fit, and gain them little.
constexpr double kFaithfulByWeights = 0.95;
/// Right maps of noisy or curved sheets reach this, and torn or folded ones seldom do.
constexpr double kGood = 0.85;
/// Stretching and noise leave the trust above this.
constexpr double kOneToOne = 0.95;
/// A map that keeps lengths is not stretched, so its strangers come from an overlap. Short cuts
/// between layers mostly leave less than this, and a few in a hundred right maps do.
constexpr double kPoorTrustOfLengths = 0.98;
/// Maps that differ by less are as good, and the one that also keeps lengths wins.
constexpr double kRecallError = 0.02;
/// The zigzag of paths leaves a stress of up to 0.06, and a short cut or a dome 0.09 or more.
constexpr double kStrained = 0.075;
/// A hemisphere is flattened with less stress than this.
constexpr double kTorn = 0.12;
/// Trial maps of noisy sheets keep more than this; those of images, text, cells and clouds less.
constexpr double kSheetRecall = 0.6;

bool is_one_to_one(const Fidelity& map) { return map.trust >= kOneToOne; }
bool is_strained(const Verdict& map) { return map.stress.value_or(0) > kStrained; }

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
      return trial_recall(points, dimension, context) >= kSheetRecall;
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
  // A patch of over an eighth of the rows is not local.
  plan.most_neighbors = std::min({spectral::longest_list(request, geometry), size / 8,
                                  static_cast<Index>(std::sqrt(kMostGrownPairs / size))});
  // Rows that form no sheet have no lengths that a map could keep.
  if (is_self_correcting(options) &&
      (geometry.is_thin || options.restore_lengths == Restore::always))
    plan.restore = options.restore_lengths;
  plan.lengths = usual_lengths(request.n_components);

  // Only a curved sheet has layers to jump between, or a height to fold along.
  if (!geometry.is_thin || n_columns <= n_axes || options.classical ||
      options.method == LleMethod::standard) {
    return plan;
  }
  if (is_aligned && !request.is_foreign() && size * n_columns * n_axes <= kMostPlaneValues)
    plan.fewest_after_pruning = std::max(n_axes + 2, fewest_lle_neighbors(options.method, n_axes));
  plan.turns_folds_away = n_axes > 1 && size >= n_axes + spectral::kFewestJudged;
  return plan;
}

bool needs_no_restoring(const Fidelity& map, Objective objective) {
  return map.even_recall >=
         (objective == Objective::affine_weights ? kFaithfulByWeights : spectral::kFaithful);
}

bool is_settled(const Verdict& map) { return is_one_to_one(map) && !is_strained(map); }

bool is_better(const Verdict& challenger, const Verdict& holder) {
  // A sphere cannot keep its lengths. Its LLE map is stretched but whole, and one that keeps more
  // neighbours may do so by tearing or crumpling.
  const bool is_doubtful =
      challenger.stress.value_or(0) > kTorn || challenger.trust < holder.trust - kRecallError;
  if (!holder.stress && is_one_to_one(holder) && is_doubtful) return false;
  const auto merit = [](const Verdict& map) {
    return map.even_recall + (map.stress ? kRecallError : 0);
  };
  return merit(challenger) > merit(holder);
}

std::optional<Request> second_request(const Input& input, const Verdict& map, bool has_centroids) {
  if (spectral::has_many_rows(input)) return {};
  Request request = input.request;
  if (has_centroids) {
    // Centroids even out noise, but may lie too far apart for the sheet's bends.
    if (request.n_centroids != kAutomatic || is_settled(map)) return {};
    request.n_centroids = kEveryRow;
    return request;
  }
  // A chance gap opens a closed curve, and leaves an axis with nothing to show.
  const bool is_curve = input.geometry.dimension < 1.5 && request.n_components > 1;
  if (is_curve && request.lists_may_grow && !is_strained(map) && map.even_recall < kGood &&
      count_of(input.distinct) > 16 * request.n_neighbors) {
    request.n_neighbors *= 2;
    return request;
  }
  // Paths that no flat map can follow may have cut across layers, which shorter lists reach less.
  const Index fewer = 2 * request.n_components + 3;
  if (!request.lists_may_grow || !is_strained(map) || fewer >= request.n_neighbors ||
      count_of(input.distinct) > kMostSparseRows)
    return {};
  request.n_neighbors = std::max<Index>(7, fewer);
  request.lists_may_grow = false;
  return request;
}

spectral::Joining plan_joining(const LleOptions& options, const Request& request,
                               Objective objective, const Verdict& map) {
  constexpr std::array kNames{"affine weights",   "aligned weights", "standard weights",
                              "modified weights", "hessian",         "ltsa"};
  spectral::Joining joining{kNames[static_cast<int>(objective)]};
  joining.has_unit_variance = true;
  if (options.classical) {
    joining.placement_reg = std::max(options.reg, 1e-13);
  } else {
    joining.placement_dimension = request.n_components;
  }
  spectral::Advice& advice = joining.advice;
  advice.is_supervised = has_labels(options);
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
