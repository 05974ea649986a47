#include "knn_graph/gaps.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/quantile.hpp"
#include "base/random.hpp"
#include "base/row_ids.hpp"
#include "distance/metric.hpp"
#include "graph/labels.hpp"

namespace lowdim {
namespace {

bool is_bounded(Metric metric) {
  const MetricForm form = metric.definition().form;
  return form == MetricForm::angle || form == MetricForm::ratio;
}

/// The lists of a graph as lengths, with the numbers of rows that they stand for.
class Surroundings {
 public:
  Surroundings(const Adjacency& lists, const Vector& masses, Metric metric, Index least,
               const Context& context)
      : radii(lists.size()),
        lists_(lists),
        masses_(masses),
        metric_(metric),
        least_(static_cast<double>(least)),
        n_related_(lists.size()) {
    context.parallel_for(lists.size(), 4096, [&](Index begin, Index end) {
      for (Index node = begin; node < end; ++node) {
        n_related_[node] = static_cast<RowId>(count_related(lists.row_values(node), metric));
        radii[node] = n_related_[node] > 0 ? length(node, n_related_[node] - 1) : 0;
      }
    });
    usual_radius_ = quantile_of(radii, 0.5);
    // Among 30 distinct rows, one that is ten times as common as most is no longer just a row.
    heavy_ =
        std::max(std::sqrt(masses.sum()), lists.size() > 30 ? 10 * quantile_of(masses, 0.5) : 0);
    // The dimension by Levina and Bickel (2004), from so few neighbours that no gap is among them.
    double sum = 0;
    double count = 0;
    for (const RowId node : Random(0).sample(lists.size(), 1000)) {
      const Index last = std::min<Index>(n_related_[node], std::clamp<Index>(least - 1, 2, 4)) - 1;
      for (Index at = 0; at < last; ++at, ++count)
        sum += std::log(std::fmin(length(node, last) / length(node, at), 1e3));
    }
    dimension_ = sum > 0 ? std::max(1.0, count / sum) : 1;
  }

  double length(Index node, Index at) const {
    return as_length(lists_.row_values(node)[at], metric_);
  }

  /// How many of a node's neighbours come before the first gap around a group, or -1.
  Index count_before_gap(Index node) const {
    if (masses_[node] >= least_ && stands_alone(node)) return 0;
    const Index n_related = n_related_[node];
    if (n_related == 0 || radii[node] < kGapRatio * length(node, 0)) return -1;
    double mass = masses_[node];
    double inner = length(node, 0);
    for (Index count = 1; count < n_related; ++count) {
      mass += masses_[lists_.row(node)[count - 1]];
      if (is_faint(inner)) break;
      const double ratio = length(node, count) / inner;
      inner = length(node, count);
      // In one cloud, so many rows lie so close to a row with the chance ratio^-(dimension count).
      const double surprise = std::log(ratio) * dimension_ * static_cast<double>(count);
      if (mass >= least_ && ratio >= kGapRatio &&
          surprise > std::log(1000 * static_cast<double>(lists_.size())))
        return count;
    }
    return -1;
  }

  /// Whether the node is remote from everything beyond the rows that are too few to be a group.
  bool is_outlier(Index node) const {
    double mass = masses_[node];
    if (mass == 0 || n_related_[node] == 0) return mass < least_;
    Index count = 0;
    while (mass < least_ && count < n_related_[node]) mass += masses_[lists_.row(node)[count++]];
    return count > 0 && is_remote(node, count - 1);
  }

  /// Whether its neighbour `at` is further off than is usual, both around there and anywhere.
  bool is_remote(Index node, Index at) const {
    const double reach = length(node, at) / kRemoteRatio;
    if (!(reach > usual_radius_)) return false;
    if (is_faint(length(node, at))) return true;
    const IdRange near = lists_.row(node);
    const auto is_denser = [&](RowId other) { return reach > radii[other]; };
    return 2 * std::count_if(near.begin() + at, near.end(), is_denser) > near.size() - at;
  }

  Vector radii;

 private:
  /// Rows that are nearly at right angles to all others list each other, and yet are no group.
  bool is_faint(double length) const {
    return is_bounded(metric_) && length > std::max(kGapRatio, kRemoteRatio * usual_radius_);
  }

  /// Copies of one row have no width, so a gap around them is judged by the rows beyond it: they
  /// are remote, or the copies are a large part of all rows and few of those count them as near.
  bool stands_alone(Index node) const {
    if (n_related_[node] == 0 || is_remote(node, 0)) return true;
    if (masses_[node] < heavy_) return false;
    const IdRange near = lists_.row(node).head(std::lround(least_));
    const auto counts_it = [&](RowId other) {
      double mass = masses_[other];
      for (const RowId next : lists_.row(other)) {
        if (next == node || mass >= heavy_) return mass < heavy_;
        mass += masses_[next];
      }
      return false;
    };
    return 2 * std::count_if(near.begin(), near.end(), counts_it) < near.size();
  }

  const Adjacency& lists_;
  const Vector& masses_;
  Metric metric_;
  double least_;
  RowIds n_related_;
  double usual_radius_ = 0;
  double heavy_ = 0;
  double dimension_ = 1;
};

/// Marks the rows of small groups that are related to nothing else.
void add_stranded_groups(const Adjacency& lists, const Vector& masses, Metric metric, Index least,
                         std::vector<char>& is_outlier) {
  const auto count = [&](Index node) { return count_related(lists.row_values(node), metric); };
  bool may_be_small = false;
  for (Index node = 0; node < lists.size(); ++node)
    may_be_small = may_be_small || is_outlier[node] || count(node) + 1 < least;
  if (!may_be_small) return;
  Unions unions(lists.size());
  for (RowId node = 0; node < lists.size(); ++node) {
    for (const RowId other : lists.row(node).head(is_outlier[node] ? 0 : count(node))) {
      if (!is_outlier[other]) unions.join(other, node);
    }
  }
  const Labels groups = unions.labels();
  const Vector sizes = group_sums(masses, groups);
  for (Index node = 0; node < lists.size(); ++node) {
    if (sizes[groups.of_row[node]] < static_cast<double>(least)) is_outlier[node] = 1;
  }
}

}  // namespace

double as_length(double distance, Metric metric) {
  if (!is_bounded(metric)) return distance;
  if (distance > 1 - 1e-12) return HUGE_VAL;
  const bool is_angle = metric.definition().form == MetricForm::angle;
  return (is_angle ? std::sqrt(distance * (2 - distance)) : distance) / (1 - distance);
}

double as_distance(double length, Metric metric) {
  if (!is_bounded(metric)) return std::min(length, std::numeric_limits<double>::max());
  const bool is_angle = metric.definition().form == MetricForm::angle;
  return std::min(1 - 1 / (is_angle ? std::hypot(1, length) : 1 + length), 1 - 1e-11);
}

Index count_related(const Eigen::Ref<const Vector>& distances, Metric metric) {
  Index count = distances.size();
  while (count > 0 && std::isinf(as_length(distances[count - 1], metric))) --count;
  return count;
}

Index usual_least_size(Index n_rows) { return std::clamp<Index>(n_rows / 4, 2, 5); }

Gaps find_gaps(const Adjacency& lists, const Vector& masses, Metric metric, Index least,
               const Context& context) {
  const Index size = lists.size();
  const Surroundings around(lists, masses, metric, least, context);
  Gaps gaps{RowIds(size, -1), std::vector<char>(size), {}, around.radii};
  RowIds counts(size);
  context.parallel_for(size, 2048, [&](Index begin, Index end) {
    for (Index node = begin; node < end; ++node) {
      counts[node] = static_cast<RowId>(around.count_before_gap(node));
      gaps.is_outlier[node] = static_cast<char>(around.is_outlier(node));
    }
  });

  // A gap shows from the middle of its island. Of nested islands, the inner ones come first.
  RowIds middles;
  for (RowId node = 0; node < size; ++node) {
    if (counts[node] >= 0) middles.push_back(node);
  }
  std::stable_sort(middles.begin(), middles.end(),
                   [&](RowId a, RowId b) { return counts[a] < counts[b]; });
  std::vector<char> is_far(size);
  for (const RowId middle : middles) {
    if (gaps.islands[middle] >= 0) continue;
    const Index count = counts[middle];
    const bool is_remote = around.is_remote(middle, count);
    RowIds members(lists.row(middle).begin(), lists.row(middle).begin() + count);
    members.push_back(middle);
    for (const RowId node : members) {
      if (gaps.islands[node] >= 0) continue;
      gaps.islands[node] = middle;
      gaps.is_outlier[node] = 0;
      is_far[node] = static_cast<char>(is_remote);
      // A new row that is nearer to the island than to anything beyond the gap is not remote.
      gaps.radii[node] = around.length(middle, count) / 2 / kRemoteRatio;
      if (count > 0)
        gaps.radii[node] = std::max(gaps.radii[node], around.length(middle, count - 1));
    }
  }
  add_stranded_groups(lists, masses, metric, least, gaps.is_outlier);
  for (RowId node = 0; node < size; ++node) {
    if (gaps.is_outlier[node] || is_far[node]) gaps.remote.push_back(node);
  }
  return gaps;
}

}  // namespace lowdim
