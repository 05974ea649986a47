#include "clustering/joining.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "clustering/borders.hpp"

namespace lowdim::clustering {
namespace {

/// Without distances the dimension is unknown, and real data mostly has about 10.
constexpr double kUsualInverseDimension = 0.1;

/// A guess from the edges alone, which errs towards few dimensions. Two neighbours share 0.6 of
/// their neighbours in a plane, 0.5 in three dimensions, and less than 0.4 beyond five.
double inverse_dimension_by_edges(const Adjacency& graph) {
  const RowIds sample = Random(0).sample(graph.size(), 2000);
  RowIds marks(graph.size(), -1);
  double shared = 0;
  for (const RowId node : sample) {
    const IdRange own = graph.row(node);
    for (const RowId next : own) marks[next] = node;
    const IdRange theirs = graph.row(own[node % own.size()]);
    const auto count =
        std::count_if(theirs.begin(), theirs.end(), [&](RowId id) { return marks[id] == node; });
    shared += 2 * static_cast<double>(count) / static_cast<double>(own.size() + theirs.size());
  }
  const double share = shared / static_cast<double>(sample.size());
  return std::clamp(2 * share - 0.65, kUsualInverseDimension, 0.5);
}

/// How thin chance makes the borders that modularity picks in one cloud. The figures are fitted to
/// normal, uniform, skewed and rolled clouds; bench/cases_clusters.py tries them on fresh ones.
class Chance {
 public:
  /// Fewer edges at a node than the usual 17 average less chance away.
  explicit Chance(double n_edges) : scale_(std::max(0.6, 17 / n_edges)) {}

  /// It is higher where the dimension is low, since a short border can follow chance gaps, and
  /// where groups are open, since modularity then has a choice for most nodes.
  double leak_exponent(const Border& border, double inverse_dimension) const {
    const double open = border.openness;
    const double usual = 0.075 + 0.66 * inverse_dimension + 0.38 * open + 0.25 * open * open +
                         0.1 / std::sqrt(1 + border.weight);
    return 1 + 0.1 * std::log(scale_) + std::pow(scale_, 0.25) * usual;
  }

  /// By how much all the borders of one of a cloud's many pieces may exceed that.
  double luck() const { return 0.14 / std::max(scale_, 1.0); }

  /// In the log density, from the lower of two peaks to the saddle between them.
  double dip() const { return 0.7 * std::sqrt(std::max(scale_, 1.0)); }

 private:
  double scale_;
};

/// The borders of some groups, held against chance.
class Survey {
 public:
  Survey(const Labels& groups, const RowIds& fences, const WalkGraph& graph, const Context& context)
      : graph_(graph),
        chance_(graph.n_edges),
        borders_(measure_borders(groups, fences, graph.weights, graph.density, context)),
        peaks_(Vector::Constant(groups.count, -HUGE_VAL)),
        inverses_(Vector::Constant(groups.count, kUsualInverseDimension)) {
    for (Index node = 0; node < graph.density.size(); ++node) {
      peaks_[groups.of_row[node]] = std::max(peaks_[groups.of_row[node]], graph.density[node]);
    }
    if (graph.inverse_dimensions.size() > 0)
      inverses_ = group_sums(graph.inverse_dimensions, groups).cwiseQuotient(group_sizes(groups));
  }

  /// Joins the groups whose border exceeds chance by no more than `margin`, and has no dip.
  Labels flat_joined(double margin) {
    // From the highest saddle down, so that a piece on a slope joins the peak above it.
    std::stable_sort(borders_.begin(), borders_.end(),
                     [](const Border& x, const Border& y) { return x.saddle > y.saddle; });
    Unions unions(peaks_.size());
    for (const Border& border : borders_) {
      const RowId a = unions.root(border.a);
      const RowId b = unions.root(border.b);
      if (excess(border) > margin || dips(border, a, b)) continue;
      unions.join(a, b);
      peaks_[a] = std::max(peaks_[a], peaks_[b]);
    }
    return unions.labels();
  }

  /// Some borders pass by luck. So this joins each region in which no group stands clear.
  Labels lucky_joined() {
    if (graph_.inverse_dimensions.size() == 0)
      inverses_.setConstant(inverse_dimension_by_edges(graph_.weights));
    Unions regions(peaks_.size());
    std::vector<char> is_clear(peaks_.size(), 1);
    for (const Border& border : borders_) {
      regions.join(border.a, border.b);
      if (excess(border) <= chance_.luck() && !dips(border, border.a, border.b))
        is_clear[border.a] = is_clear[border.b] = 0;
    }
    std::vector<char> is_parted(peaks_.size());
    for (RowId group = 0; group < peaks_.size(); ++group) {
      if (is_clear[group]) is_parted[regions.root(group)] = 1;
    }
    Unions unions(peaks_.size());
    for (const Border& border : borders_) {
      if (!is_parted[regions.root(border.a)]) unions.join(border.a, border.b);
    }
    return unions.labels();
  }

 private:
  double excess(const Border& border) const {
    return border.leak_exponent -
           chance_.leak_exponent(border, (inverses_[border.a] + inverses_[border.b]) / 2);
  }

  bool dips(const Border& border, RowId a, RowId b) const {
    return std::min(peaks_[a], peaks_[b]) - border.saddle > chance_.dip();
  }

  const WalkGraph& graph_;
  Chance chance_;
  std::vector<Border> borders_;
  Vector peaks_;     // Each group's highest density.
  Vector inverses_;  // Of each group's dimension.
};

}  // namespace

Labels joined_across_flat_borders(Labels pieces, const WalkGraph& graph, const Context& context) {
  // Joined pieces have longer borders, which are judged again.
  for (;;) {
    Survey survey(pieces, {}, graph, context);
    const Labels joined = survey.flat_joined(0);
    if (joined.count == pieces.count) return nested(pieces, survey.lucky_joined());
    pieces = nested(pieces, joined);
  }
}

Labels divided_at_clear_borders(const Labels& pieces, Labels parts, const WalkGraph& graph,
                                const Context& context) {
  constexpr double kMargin = 0.2;
  for (;;) {
    const Labels joined = Survey(parts, pieces.of_row, graph, context).flat_joined(kMargin);
    if (joined.count == parts.count || joined.count == pieces.count) return nested(parts, joined);
    parts = nested(parts, joined);
  }
}

}  // namespace lowdim::clustering
