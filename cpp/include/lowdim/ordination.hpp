#pragma once

#include <optional>

#include "lowdim/context.hpp"
#include "lowdim/distance.hpp"
#include "lowdim/plan.hpp"

// Maps of items from their dissimilarities. With the metric "precomputed", `rows` is the square
// table of them, and a new row holds those to the fitted items.

namespace lowdim {

/// A constant that makes the distances Euclidean: Lingoes (1971) adds it to their squares, and
/// Cailliez (1983) to the distances themselves.
enum class PcoaCorrection { none, lingoes, cailliez };

struct PcoaOptions {
  Index n_components = 2;
  Metric metric = {};
  PcoaCorrection correction = PcoaCorrection::none;
  /// How many random rows the axes are found from; 0 is all. By default all of up to 20,000 rows,
  /// and 4,000 of more. Tables, and fits with a correction, always use all.
  std::optional<Index> n_landmarks;
  /// The most passes over the distances for one set of eigenvalues.
  Index max_iter = 300;
  /// Draws the landmarks.
  std::uint64_t seed = 0;
};

/// An item at distances `unit` d from the landmarks lies at `unit` (s - mean)^T axes, where
/// s = (d + shift)^2 + square_shift. Its distance of 0 to itself is not shifted.
struct PcoaModel {
  Metric metric = {};
  double unit = 1;
  double shift = 0;
  double square_shift = 0;
  Vector mean;
  Matrix axes;
};

struct PcoaFit {
  PcoaModel model;
  RowIds landmarks;
  /// Columns of zeros where the distances support no further axis.
  Matrix embedding;
  /// The sum of squares along each axis.
  Vector eigenvalues;
  /// The sum of all eigenvalues, the negative ones too.
  double trace = 0;
  /// Before any correction; 0 if none is negative. It is found to 0.1% of the largest.
  double negative_eigenvalue = 0;
  /// What the correction added to each distance, or half of what it added to each square.
  double constant = 0;
  Index n_iter = 0;
  bool converged = true;
  PlanSummary plan = {};
};

/// Principal coordinates (Gower 1966). Of the distances among rows, at most 256 MB are held.
PcoaFit fit_pcoa(const Rows& rows, const PcoaOptions& options, const Context& context);

/// Gower's (1968) formula for further points. `landmarks` are those rows of the fit, and are not
/// read if the distances are precomputed.
Matrix transform(const PcoaModel& model, const Rows& landmarks, const Rows& rows,
                 const Context& context);

/// Their ranks take 2.5 GB.
constexpr Index kNonMetricMaxItems = 50'000;

struct NonMetricOptions {
  Index n_components = 2;
  Metric metric = {};
  /// The first start is classical scaling. By default there are 4 to 128, more for fewer items.
  std::optional<Index> n_init;
  /// For each start.
  Index max_iter = 1000;
  /// A start ends when its squared stress falls by less than this share in an iteration.
  double tol = 1e-6;
  std::uint64_t seed = 0;
};

struct NonMetricModel {
  Metric metric = {};
  /// Centred, on principal axes, and with the root mean square of the dissimilarities as that of
  /// its distances.
  Matrix embedding;
  /// The monotone fit. Each row has a dissimilarity, rising, and the least and the greatest
  /// distance that suit it, which differ for ties.
  Matrix curve;
};

struct NonMetricFit {
  NonMetricModel model;
  /// Kruskal's stress-1, with weak ties.
  double stress = 0;
  Vector start_stresses;
  /// The starts that reached this map, the best among them: after a rotation, they differ from it
  /// by less than 2% of its radius.
  Index n_agreeing = 1;
  Index n_iter = 0;
  bool converged = true;
  /// The pairs whose dissimilarity is known.
  Index n_pairs = 0;
  /// The share of those that are far apart in the data, yet on one point of the map.
  double collapsed_share = 0;
  PlanSummary plan = {};
};

/// Non-metric multidimensional scaling (Kruskal 1964). A table may have NaN for unknown pairs.
NonMetricFit fit_nonmetric(const Rows& rows, const NonMetricOptions& options,
                           const Context& context);

struct NonMetricPlacement {
  Matrix places;
  /// Their stress-1 against the fitted items and the model's curve.
  double stress = 0;
};

/// Each row goes where its own stress is least. `fitted` are the rows of the fit, and are not read
/// if the distances are precomputed.
NonMetricPlacement place_items(const NonMetricModel& model, const Rows& fitted, const Rows& rows,
                               const Context& context);

}  // namespace lowdim
