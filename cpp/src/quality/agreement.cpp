#include "quality/agreement.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "base/require.hpp"
#include "base/row_ids.hpp"
#include "distance/source.hpp"

namespace lowdim {
namespace {

/// For each row, the sums over its pairs of D^2, D d and d^2.
using PairSums = Eigen::Matrix<double, Eigen::Dynamic, 3, Eigen::RowMajor>;

struct Spaces {
  std::unique_ptr<DistanceSource> input;
  std::unique_ptr<DistanceSource> map;
  bool has_unknown;

  Spaces(const Rows& input_rows, const Rows& map_rows, const RowIds& ids, Metric metric,
         const Context& context)
      : input(make_distances(input_rows, metric, ids, context)),
        map(make_distances(map_rows, {}, ids, context)),
        has_unknown(metric.is_precomputed()) {}

  /// What d must be multiplied by to be in the units of D.
  double unit_ratio() const { return input->factor() / map->factor(); }
};

/// Pairs each of `rows` with each of `others`, weighted by the other's weight. If they are the
/// same list, `each_once` halves the work, and only the total over the rows has meaning.
PairSums sum_pairs(const Spaces& spaces, const RowIds& rows, const RowIds& others,
                   const Vector& weights, bool each_once, const Context& context) {
  const auto n_others = static_cast<Index>(others.size());
  const Index block = spaces.input->block_rows();
  PairSums sums = PairSums::Zero(static_cast<Index>(rows.size()), 3);
  const auto sum_block = [&](Index begin, Index end) {
    const DistanceSource::Block input_rows = spaces.input->block(part_of(rows, begin, end));
    const DistanceSource::Block map_rows = spaces.map->block(part_of(rows, begin, end));
    for (Index first = each_once ? begin : 0; first < n_others; first += block) {
      context.poll();
      const Index last = std::min(n_others, first + block);
      Matrix given =
          spaces.input->between(input_rows, spaces.input->block(part_of(others, first, last)));
      Matrix found = spaces.map->between(map_rows, spaces.map->block(part_of(others, first, last)));
      if (spaces.has_unknown) {
        found = given.array().isNaN().select(0, found);
        given = given.array().isNaN().select(0, given);
      }
      if (weights.size() > 0) {
        const RowVector roots = weights.segment(first, last - first).cwiseSqrt();
        given.array().rowwise() *= roots.array();
        found.array().rowwise() *= roots.array();
      }
      const double share = each_once && first == begin ? 0.5 : 1;
      for (Index i = 0; i < end - begin; ++i) {
        sums.row(begin + i) +=
            share * Eigen::RowVector3d(given.row(i).squaredNorm(), given.row(i).dot(found.row(i)),
                                       found.row(i).squaredNorm());
      }
    }
  };
  context.parallel_for(sums.rows(), block, sum_block, "measuring distances");
  return sums;
}

/// Eq. 9, in the units of the sums.
double best_scale(const Eigen::RowVector3d& sums) { return sums[2] > 0 ? sums[1] / sums[2] : 0; }

/// Eq. 10 for the map times `scale`. With the lengths |D| and |d| and the cosine c between the
/// two lists, its square is (1 - r)^2 + 2 r (1 - c), where r = scale |d| / |D|.
double relative_error(const Eigen::RowVector3d& sums, double scale) {
  if (sums[0] == 0) return 0;
  if (sums[2] == 0) return 1;
  const double ratio = scale * (std::sqrt(sums[2]) / std::sqrt(sums[0]));
  const double cosine = sums[1] / std::sqrt(sums[0]) / std::sqrt(sums[2]);
  require(std::isfinite(ratio), "X and Y differ in scale by more than float64 can hold.");
  return std::hypot(1 - ratio, std::sqrt(ratio) * std::sqrt(2 * std::max(0.0, 1 - cosine)));
}

void require_spread(double squares) {
  require(
      squares > 0,
      "All rows are equal (of the sample, if there is one), so there are no distances to keep.");
}

}  // namespace

RowIds checked_sample(const Rows& input, const Rows& map, const MetricOptions& options,
                      const Context& context) {
  require(input.rows() == map.rows(), "X has ", input.rows(), " rows and Y has ", map.rows(),
          "; Y must be the map of X, row for row.");
  require(input.rows() >= 2 && input.cols() > 0 && map.cols() > 0,
          "A metric needs at least 2 rows and 1 column.");
  if (options.metric.is_precomputed()) check_distance_table(input, context);
  if (options.sample_size <= 0) return all_rows(input.rows());
  return Random(options.seed).sample(input.rows(), options.sample_size);
}

Agreement measure_agreement(const Rows& input, const Rows& map, const RowIds& ids,
                            const Vector& weights, const MetricOptions& options,
                            const Context& context) {
  const Spaces spaces(input, map, ids, options.metric, context);
  PairSums sums = sum_pairs(spaces, ids, ids, weights, true, context);
  if (weights.size() > 0) sums.array().colwise() *= weights.array();
  const Eigen::RowVector3d total = sums.colwise().sum();
  require_spread(total[0]);
  return {total[2] > 0 ? best_scale(total) / spaces.unit_ratio() : 1,
          relative_error(total, options.rescale ? best_scale(total) : spaces.unit_ratio())};
}

double distance_error(const Rows& input, const Rows& map, const MetricOptions& options,
                      const Context& context) {
  const RowIds ids = checked_sample(input, map, options, context);
  return measure_agreement(input, map, ids, {}, options, context).error;
}

Vector row_errors(const Rows& input, const Rows& map, const MetricOptions& options,
                  const Context& context) {
  const RowIds others = checked_sample(input, map, options, context);
  const RowIds rows = all_rows(input.rows());
  const Spaces spaces(input, map, rows, options.metric, context);
  const PairSums sums = sum_pairs(spaces, rows, others, {}, false, context);
  const Eigen::RowVector3d total = sums.colwise().sum();
  require_spread(total[0]);
  const double scale = options.rescale ? best_scale(total) : spaces.unit_ratio();
  Vector errors(sums.rows());
  for (Index row = 0; row < sums.rows(); ++row) errors[row] = relative_error(sums.row(row), scale);
  return errors;
}

}  // namespace lowdim
