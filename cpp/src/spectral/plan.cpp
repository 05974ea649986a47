#include "spectral/plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace lowdim::spectral {
namespace {

/// No dense sample holds more values: 64 MB.
constexpr Index kSampleValues = Index{1} << 23;
/// A covariance from so many rows is right to 2%, and a dimension from half as many to 1%.
constexpr Index kWhiteningRows = 4000;
constexpr Index kDimensionRows = 2000;
/// Enough to part the layers of a roll of ten turns, and searched in a tenth of a second.
constexpr Index kDenseRows = 50'000;
/// Data of higher rank is no thin sheet once whitened, and trying costs the rank squared a row.
constexpr Index kWidestAutomatic = 64;
/// The covariance of more columns takes minutes to decompose.
constexpr Index kWidestWhitened = 4096;

/// Above so many rows, centroids give the same map in less time and a tenth of the memory.
constexpr Index kMostRowsSolved = 150'000;
/// These are enough for any sheet that is not tightly wound, and hold at most 512 MB.
constexpr Index kMostCentroids = 10'000;
constexpr Index kMostCentroidValues = Index{1} << 26;
/// Twenty rows for each of those centroids.
constexpr Index kRowsClustered = 200'000;
/// Fewer centroids cannot follow a roll, and a mean of fewer rows does not halve the noise.
constexpr Index kCoarsestCentroids = 500;
constexpr Index kRowsPerCentroid = 4;
/// A thin sheet keeps its clusters on so many principal axes, where k-means costs far less.
constexpr Index kClusteringAxes = 32;

/// Aligning holds a block for each patch: at most 512 MB. Single weights need far less.
constexpr Index kMostAlignedPairs = Index{1} << 26;
/// Finding jumps holds a tangent plane for each row: at most 128 MB.
constexpr Index kMostPlaneValues = Index{1} << 24;
/// In a map of fewer rows, chance alone looks like a fold or a spike.
constexpr Index kFewestJudged = 100;
/// Paths between all of so many rows take a few tenths of a second, and that grows as the square.
constexpr Index kMostExactPaths = 2000;

/// Two-dimensional patches of fewer rows are often lopsided, and longer lists sooner cross layers.
constexpr Index kUsualNeighbors = 12;
/// Beyond four times that, centroids even out the noise for less. Fewer rows are allowed longer
/// lists, since the factors grow with the rows times the square of the lists' length.
constexpr Index kMostGrowth = 4;
constexpr Index kMostGrownPairs = Index{1} << 23;
/// Among more rows, a stress is seldom due to short cuts, and a second fit takes over a second.
constexpr Index kMostSparseRows = 10'000;
/// A sample of so many rows is mapped or measured in a hundredth of a second, with an error of
/// 0.01.
constexpr Index kMeasuredRows = 1000;
/// In a sample of fewer, a list covers so much of the sheet that any projection keeps it.
constexpr Index kFewestSampled = 200;
constexpr Index kMeasuredNeighbors = 20;

/// Maps of clean sheets that can be unrolled measure 0.98 or more, or about 0.965 with single
/// weights. Restoring would take twice as long as the rest of their fit, and gain them little.
constexpr double kFaithful = 0.97;
constexpr double kFaithfulByWeights = 0.95;
/// Right maps of noisy or curved sheets reach this, and torn or folded ones seldom do.
constexpr double kGood = 0.85;
/// Stretching and noise leave the trust above this.
constexpr double kOneToOne = 0.95;
/// Below these, most neighbours are lost, or one in twelve on the map comes from elsewhere.
constexpr double kPoorRecall = 0.5;
constexpr double kPoorTrust = 0.92;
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

bool is_lle(const Request& request) {
  return request.family == Family::lle || request.family == Family::classical_lle;
}

Index centroids_asked(const Request& request) {
  const bool needs_rows = request.neighbors || request.adjustment.label_weight > 0;
  return is_lle(request) && !needs_rows ? request.n_landmarks : kEveryRow;
}

void plan_requirements(const Request& request, GraphPlan& plan) {
  const Index dimension = request.n_components;
  if (is_lle(request)) plan.fewest_neighbors = fewest_lle_neighbors(request.method, dimension);
  if (request.family == Family::lle) {
    plan.fewest_neighbors = std::max({plan.fewest_neighbors, dimension + 1, Index{3}});
  }
  // A random walk has as many modes as rows, even on a line.
  plan.least_rank = request.family == Family::diffusion ? 1 : dimension;
  const bool is_decomposed =
      request.whiten == Whiten::always || request.family == Family::projection;
  plan.widest_input = is_decomposed ? kWidestWhitened : std::numeric_limits<Index>::max();
}

/// Fewer landmarks leave dents in a curved sheet, and more steps change no score.
LengthOptions plan_lengths(const Request& request) { return {60 + 10 * request.n_components, 30}; }

GeometryOptions plan_geometry(const Request& request, const Facts& facts) {
  const Index affordable = kSampleValues / facts.n_columns;
  GeometryOptions geometry;
  if (request.n_components != kAutomatic) geometry.n_components = request.n_components;
  // Given neighbours were found in the input's own space.
  const bool stays = (request.neighbors || !has_coordinates(request.metric)) &&
                     request.whiten == Whiten::automatic;
  geometry.whiten = stays ? Whiten::never : request.whiten;
  geometry.max_rank = kWidestAutomatic;
  geometry.sample_rows =
      std::min(std::max(affordable, 8 + 2 * request.n_components), kWhiteningRows);
  geometry.dimension_rows = kDimensionRows;
  geometry.dense_rows = std::min(kDenseRows, affordable);
  geometry.clustering = {kCoarsestCentroids, kRowsPerCentroid, kClusteringAxes,
                         std::clamp(affordable, 2 * kClusteringAxes, kDimensionRows)};
  geometry.metric = request.metric;
  // A dense sample of wide sparse rows takes far longer than the rest of a walk or of Isomap.
  const bool needs_rank =
      is_lle(request) || request.family == Family::projection || geometry.whiten != Whiten::never;
  geometry.by_distances = !has_coordinates(request.metric) ||
                          (facts.is_sparse && affordable < kWhiteningRows && !needs_rank);
  if (request.is_self_correcting()) {
    geometry.trial_rows = kMeasuredRows;
    geometry.trial_lengths = plan_lengths(request);
    geometry.trial_recall = kSheetRecall;
  }
  return geometry;
}

void plan_centroids(const Request& request, const Facts& facts, CentroidOptions& centroids) {
  const Index asked = centroids_asked(request);
  if (asked == kEveryRow || facts.n_points == 0) return;
  const Index budget =
      asked == kAutomatic ? std::min(kMostCentroids, kMostCentroidValues / facts.n_columns) : asked;
  // The parts of a split graph share the budget, but each needs enough for a graph of its own.
  const Index share = std::max(budget * facts.n_points / facts.n_distinct,
                               std::min(budget, 8 * (request.n_neighbors + 1)));
  const bool are_many = facts.is_sample || facts.n_distinct > kMostRowsSolved;
  const bool are_needed = (are_many || asked != kAutomatic) && share < facts.n_points;
  if (asked == kAutomatic && facts.geometry.is_thin) {
    centroids.choice = are_needed ? Centroids::flattest : Centroids::if_noisy;
  } else if (are_needed) {
    centroids.choice = Centroids::counted;
  }
  centroids.count = are_many || asked != kAutomatic ? share : budget;
  centroids.dimension = request.n_components;
  // The more rows, the further the bias of slight noise is carried across the sheet.
  centroids.smooth = 20 / static_cast<double>(facts.n_points);
  centroids.seed = request.seed;
}

IndexOptions plan_search(const Request& request, const Facts& facts) {
  // Which rows an approximate search misses depends on the axes, and whitening promises a map that
  // does not. The classical methods promise scikit-learn's.
  const bool is_exact = !facts.geometry.whitening.is_identity() || request.neighbors ||
                        request.family == Family::classical_lle;
  return {request.metric, is_exact ? Exactness::always : Exactness::automatic,
          request.n_neighbors + 1};
}

bool lists_grow(const Request& request, const Facts& facts) {
  return request.lists_may_grow && request.is_self_correcting() && facts.geometry.is_thin &&
         !request.adjustment.is_any();
}

AnchorOptions plan_anchors(const Request& request, const Facts& facts) {
  AnchorOptions anchors;
  anchors.n_neighbors = request.n_neighbors;
  // Paths reach a stray as it is, and so do classical weights. Classical LTSA and Hessian LLE have
  // no place for a row that is in no patch.
  const bool has_weights =
      request.method != LleMethod::ltsa && request.method != LleMethod::hessian;
  if (request.family == Family::isomap ||
      (request.family == Family::classical_lle && has_weights)) {
    anchors.strays = Strays::kept;
  }
  anchors.dimension = std::min(request.n_components, facts.geometry.rank);
  // Far above the map's dimension no list is flat, and the check would be slow.
  if (!request.is_foreign() && !request.adjustment.is_any() && has_coordinates(request.metric) &&
      anchors.dimension > 1 && anchors.dimension < request.n_neighbors &&
      facts.geometry.dimension < static_cast<double>(request.n_components) + 2) {
    // On a sheet of fewer dimensions than the map, all lists are flat, and rightly so.
    const bool is_lower = request.is_self_correcting() &&
                          facts.geometry.dimension + 0.5 < static_cast<double>(anchors.dimension);
    anchors.lengthen =
        request.family == Family::lle && !is_lower ? Lengthen::always : Lengthen::if_split;
  }
  if (lists_grow(request, facts)) anchors.widest_bridge = kMostGrowth * request.n_neighbors;
  return anchors;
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

void plan_lle(const Request& request, const Facts& facts, GraphPlan& plan) {
  const Geometry& geometry = facts.geometry;
  const Index size = facts.n_anchors;
  const Index columns =
      geometry.whitening.is_identity() ? facts.n_columns : geometry.whitening.axes.cols();
  // One weight vector a row leaves a thin sheet free to bend, so there whole patches are aligned.
  const bool is_aligned = geometry.is_thin && size <= kMostRowsSolved &&
                          size * request.n_neighbors * request.n_neighbors <= kMostAlignedPairs;
  plan.objective = lle_objective(request.method, is_aligned);
  plan.units = Units::unit_variance;
  if (size > 0 && lists_grow(request, facts)) {
    const auto affordable = static_cast<Index>(std::sqrt(kMostGrownPairs / size));
    // A patch of over an eighth of the rows is not local.
    plan.most_neighbors = std::min({kMostGrowth * request.n_neighbors, affordable, size / 8});
  }
  // Rows that form no sheet have no lengths that a map could keep.
  if (request.is_self_correcting() && (geometry.is_thin || request.restore == Restore::always)) {
    plan.restore = request.restore;
  }
  plan.lengths = plan_lengths(request);

  // Only a curved sheet has layers to jump between, or a height to fold along.
  if (!geometry.is_thin || columns <= plan.n_axes || request.family == Family::classical_lle ||
      request.method == LleMethod::standard) {
    return;
  }
  if (is_aligned && !request.is_foreign() && size * columns * plan.n_axes <= kMostPlaneValues) {
    plan.edges = Edges::without_jumps;
  }
  if (plan.n_axes > 1 && size >= plan.n_axes + kFewestJudged) plan.folds = Folds::turned_away;
}

void plan_isomap(const Request& request, const Facts& facts, GraphPlan& plan) {
  plan.objective = Objective::path_lengths;
  if (facts.geometry.is_thin) plan.edges = Edges::strays_as_leaves;
  // A hundred landmarks fix a plane to within about 1%.
  const Index enough = facts.n_anchors <= kMostExactPaths ? facts.n_anchors : 80 + 10 * plan.n_axes;
  const Index asked = request.n_landmarks == kEveryRow ? facts.n_anchors : request.n_landmarks;
  plan.path_sources = std::min(facts.n_anchors, asked == kAutomatic ? enough : asked);
}

}  // namespace

const char* name_of(Objective objective) {
  switch (objective) {
    case Objective::affine_weights:
      return "affine weights";
    case Objective::aligned_weights:
      return "aligned weights";
    case Objective::standard_weights:
      return "standard weights";
    case Objective::modified_weights:
      return "modified weights";
    case Objective::hessian:
      return "hessian";
    case Objective::ltsa:
      return "ltsa";
    case Objective::path_lengths:
      return "path lengths";
    case Objective::random_walk:
      return "random walk";
    case Objective::linear_walk:
      return "linear random walk";
  }
  return "";
}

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

Index usual_neighbors(const Request& request, Index n_rows) {
  GraphPlan plan;
  plan_requirements(request, plan);
  const Index needed = plan.fewest_neighbors <= kUsualNeighbors
                           ? kUsualNeighbors
                           : plan.fewest_neighbors + request.n_components;
  return std::max(plan.fewest_neighbors, std::min(needed, n_rows - 1));
}

GraphPlan plan_graph(const Request& request, const Facts& facts) {
  GraphPlan plan;
  plan_requirements(request, plan);

  const Index asked = centroids_asked(request);
  plan.sample_rows = asked == kEveryRow ? facts.n_rows : std::max(kRowsClustered, 10 * asked);
  plan.geometry = plan_geometry(request, facts);
  plan.centroids = {plan.geometry.clustering};
  plan_centroids(request, facts, plan.centroids);
  plan.search = plan_search(request, facts);
  plan.anchors = plan_anchors(request, facts);
  // Near copies weigh on the whitening and hide any noise, once they are one row in 200.
  plan.most_near_copies = request.is_foreign() ? facts.n_points : facts.n_points / 200;

  plan.n_axes = std::min(request.n_components, facts.n_anchors - 1);
  if (is_lle(request)) plan_lle(request, facts, plan);
  if (request.family == Family::isomap) plan_isomap(request, facts, plan);
  if (request.family == Family::diffusion) plan.objective = Objective::random_walk;
  // Enough for a strip fifty times as long as it is wide.
  plan.most_modes = std::min(plan.n_axes + 100, facts.n_anchors - 1);
  if (request.family == Family::projection) plan.objective = Objective::linear_walk;
  plan.is_judged = facts.n_anchors >= kFewestJudged;
  const Index sampled = std::min(kMeasuredRows, facts.n_anchors / 4);
  plan.fidelity = {kMeasuredNeighbors, kMeasuredRows, sampled < kFewestSampled ? 0 : sampled,
                   kUsualNeighbors};

  // Lists that were not lengthened fix a direction for about every third neighbour.
  plan.placement_dimension =
      request.family == Family::lle
          ? request.n_components
          : std::max<Index>(1, std::min(request.n_neighbors / 3, request.n_components));
  if (request.family == Family::classical_lle) plan.placement_reg = std::max(request.reg, 1e-13);
  return plan;
}

bool is_faithful(const Fidelity& map) { return map.even_recall >= kFaithful; }

bool needs_no_restoring(const Fidelity& map, Objective objective) {
  return map.even_recall >=
         (objective == Objective::affine_weights ? kFaithfulByWeights : kFaithful);
}

bool settles_the_space(const Verdict& map) { return is_one_to_one(map) && !is_strained(map); }

bool is_poor(const Verdict& map) {
  return map.recall < kPoorRecall || map.trust < (map.stress ? kPoorTrustOfLengths : kPoorTrust);
}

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

std::optional<Request> second_request(Request request, const Facts& facts, const Verdict& map,
                                      bool has_centroids) {
  if (!request.is_self_correcting() || facts.is_sample || facts.n_distinct > kMostRowsSolved)
    return {};
  if (has_centroids) {
    // Centroids even out noise, but may lie too far apart for the sheet's bends.
    if (request.n_landmarks != kAutomatic || (is_one_to_one(map) && !is_strained(map))) return {};
    request.n_landmarks = kEveryRow;
    return request;
  }
  // A chance gap opens a closed curve, and leaves an axis with nothing to show.
  const bool is_curve = facts.geometry.dimension < 1.5 && request.n_components > 1;
  if (is_curve && request.lists_may_grow && !is_strained(map) && map.even_recall < kGood &&
      facts.n_distinct > 16 * request.n_neighbors) {
    request.n_neighbors *= 2;
    return request;
  }
  // Paths that no flat map can follow may have cut across layers, which shorter lists reach less.
  const Index fewer = 2 * request.n_components + 3;
  if (!request.lists_may_grow || !is_strained(map) || fewer >= request.n_neighbors ||
      facts.n_distinct > kMostSparseRows)
    return {};
  request.n_neighbors = std::max<Index>(7, fewer);
  request.lists_may_grow = false;
  return request;
}

}  // namespace lowdim::spectral
