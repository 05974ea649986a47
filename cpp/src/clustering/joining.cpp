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

}  // namespace

Labels joined_across_flat_borders(Labels pieces, const WalkGraph& graph, const Context& context) {
  const Chance chance(graph.n_edges);
  const bool has_dimensions = graph.inverse_dimensions.size() > 0;
  for (;;) {
    std::vector<Border> borders = measure_borders(pieces, graph.weights, graph.density, context);
    Vector peaks = Vector::Constant(pieces.count, -HUGE_VAL);
    for (Index node = 0; node < graph.density.size(); ++node) {
      peaks[pieces.of_row[node]] = std::max(peaks[pieces.of_row[node]], graph.density[node]);
    }
    Vector inverses = Vector::Constant(pieces.count, kUsualInverseDimension);
    if (has_dimensions)
      inverses = group_sums(graph.inverse_dimensions, pieces).cwiseQuotient(group_sizes(pieces));
    const auto excess = [&](const Border& border) {
      return border.leak_exponent -
             chance.leak_exponent(border, (inverses[border.a] + inverses[border.b]) / 2);
    };
    const auto dips = [&](const Border& border, RowId a, RowId b) {
      return std::min(peaks[a], peaks[b]) - border.saddle > chance.dip();
    };

    // From the highest saddle down, so that a piece on a slope joins the peak above it.
    std::stable_sort(borders.begin(), borders.end(),
                     [](const Border& x, const Border& y) { return x.saddle > y.saddle; });
    Unions flat(pieces.count);
    for (const Border& border : borders) {
      const RowId a = flat.root(border.a);
      const RowId b = flat.root(border.b);
      if (excess(border) > 0 || dips(border, a, b)) continue;
      flat.join(a, b);
      peaks[a] = std::max(peaks[a], peaks[b]);
    }
    if (const Labels joined = flat.labels(); joined.count < pieces.count) {
      pieces = nested(pieces, joined);  // Their borders are now longer, and are judged again.
      continue;
    }

    // Some borders pass by luck. So a region stays parted only if one of its groups stands clear.
    if (!has_dimensions) inverses.setConstant(inverse_dimension_by_edges(graph.weights));
    Unions regions(pieces.count);
    for (const Border& border : borders) regions.join(border.a, border.b);
    std::vector<char> is_clear(pieces.count, 1);
    for (const Border& border : borders) {
      if (excess(border) <= chance.luck() && !dips(border, border.a, border.b))
        is_clear[border.a] = is_clear[border.b] = 0;
    }
    std::vector<char> is_parted(pieces.count);
    for (RowId group = 0; group < pieces.count; ++group) {
      if (is_clear[group]) is_parted[regions.root(group)] = 1;
    }
    for (const Border& border : borders) {
      if (!is_parted[regions.root(border.a)]) flat.join(border.a, border.b);
    }
    return nested(pieces, flat.labels());
  }
}

}  // namespace lowdim::clustering
