#include "lowdim/atlas.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include "base/require.hpp"
#include "extend/anchor_set.hpp"
#include "extend/round_trip.hpp"
#include "graph/components.hpp"

namespace lowdim {

namespace {

void check_parts(const Rows& points, const AtlasParts& parts) {
  const auto is_point = [&](RowId id) { return id >= 0 && id < points.rows(); };
  require(std::all_of(parts.anchors.begin(), parts.anchors.end(), is_point),
          "its anchors are not among its points.");
  const Index n_anchors = count_of(parts.anchors);
  const std::vector<Index>& sizes = parts.chart_sizes;
  const auto is_size = [&](Index size) { return size > 1 && size <= n_anchors; };
  require(!sizes.empty() && std::all_of(sizes.begin(), sizes.end(), is_size) &&
              std::accumulate(sizes.begin(), sizes.end(), Index{0}) == n_anchors &&
              parts.places.rows() == n_anchors && parts.places.cols() > 0,
          "its charts, anchors and places do not match.");
  const auto fits = [&](const Whitening& whitening) {
    return whitening.is_identity() ||
           (whitening.axes.rows() == points.cols() && whitening.centre.size() == points.cols());
  };
  require(parts.whitenings.size() == sizes.size() && fits(parts.routing) &&
              std::all_of(parts.whitenings.begin(), parts.whitenings.end(), fits),
          "its whitenings do not match its charts.");
  require(parts.n_neighbors > 0 && parts.n_neighbors < n_anchors && parts.dimension > 0 &&
              parts.dimension <= parts.places.cols() && parts.reach >= 0 && parts.reg >= 0,
          "its settings for placing rows are out of range.");
  const auto is_identity = [](const Whitening& whitening) { return whitening.is_identity(); };
  require(has_coordinates(parts.metric) ||
              (parts.spacings.size() == n_anchors && parts.spacings.minCoeff() >= 0 &&
               parts.routing.is_identity() &&
               std::all_of(parts.whitenings.begin(), parts.whitenings.end(), is_identity) &&
               (!parts.metric.is_precomputed() || points.rows() == points.cols())),
          "its parts do not suit its metric.");
}

}  // namespace

/// The anchors at one end of the map, the input's or the places', chart by chart.
class MapEnd {
 public:
  /// Gives some values for each of the rows that fall in one chart.
  using Solve = std::function<Matrix(Index chart, const Points& rows)>;

  MapEnd(Points anchors, Whitening routing, Metric metric)
      : all_(std::move(anchors), std::move(routing), metric) {}

  void add_chart(Index size, Whitening whitening, std::optional<StableIndex> index = {}) {
    const Index first = first_anchor(static_cast<Index>(ends_.size()));
    ends_.push_back(first + size);
    RowIds ids(size);
    std::iota(ids.begin(), ids.end(), static_cast<RowId>(first));
    const Points& all = all_.anchors();
    charts_.emplace_back(size == all.size() ? all : all.select(std::move(ids)),
                         std::move(whitening), all_.metric(), std::move(index));
  }

  Index first_anchor(Index chart) const { return chart == 0 ? 0 : ends_[chart - 1]; }
  Index cols() const { return all_.anchors().cols(); }
  const AnchorSet& chart(Index at) const { return charts_[at]; }

  /// The `width` values that `solve` gives for each row, and in `labels` its chart.
  Matrix by_chart(const Rows& rows, Index width, const Solve& solve, RowIds* labels,
                  const Context& context) const {
    require(rows.cols() == cols(), "The rows have ", rows.cols(), " columns, but the map takes ",
            cols(), ".");
    Matrix out(rows.rows(), width);
    if (labels) labels->assign(rows.rows(), 0);
    const auto block = [&](Index begin, Index end) {
      const Points points(rows.slice(begin, end));
      auto part = out.middleRows(begin, end - begin);
      if (charts_.size() == 1) {
        part = solve(0, points);
      } else {
        const Labels routes = route(points, context);
        if (labels) std::copy(routes.of_row.begin(), routes.of_row.end(), labels->begin() + begin);
        const std::vector<RowIds> members = routes.members();
        for (Index at = 0; at < routes.count; ++at) {
          if (!members[at].empty())
            part(members[at], Eigen::indexing::all) = solve(at, points.select(members[at]));
        }
      }
      require(part.allFinite(),
              "Some rows lie so far from the fitted ones that float64 overflows; rescale them.");
    };
    // Blocks that stay in the cache, a thread to each; a few rows share the threads within one.
    const Index size = std::clamp<Index>((Index{1} << 21) / std::max(cols(), width), 16, 8192);
    if (rows.rows() > size * context.n_threads()) {
      (charts_.size() == 1 ? charts_[0] : all_).index(context);
      context.parallel_for(rows.rows(), size, block, "placing rows");
    } else if (rows.rows() > 0) {
      block(0, rows.rows());
    }
    return out;
  }

  Matrix carry(const Rows& rows, const MapEnd& to, const AtlasParts& settings, RowIds* labels,
               const Context& context) const {
    const auto solve = [&](Index at, const Points& part) {
      return chart(at).carry(part, to.chart(at), settings, context);
    };
    return by_chart(rows, to.cols(), solve, labels, context);
  }

 private:
  Labels route(const Points& rows, const Context& context) const {
    Labels labels{all_.nearest_anchors(rows, context), static_cast<Index>(ends_.size())};
    for (RowId& label : labels.of_row) {
      label =
          static_cast<RowId>(std::upper_bound(ends_.begin(), ends_.end(), label) - ends_.begin());
    }
    return labels;
  }

  AnchorSet all_;
  std::deque<AnchorSet> charts_;
  std::vector<Index> ends_;
};

class Atlas::Charts {
 public:
  Charts(const Rows& points, AtlasParts given, const std::vector<StableIndex>* indices)
      : parts(std::move(given)),
        input(Points(points).select(parts.anchors), parts.routing, parts.metric),
        map(Points(Rows(parts.places)), {}, {}) {
    for (std::size_t at = 0; at < parts.chart_sizes.size(); ++at) {
      input.add_chart(parts.chart_sizes[at], parts.whitenings[at],
                      indices ? std::optional((*indices)[at]) : std::nullopt);
      map.add_chart(parts.chart_sizes[at], {});
    }
  }

  AtlasParts parts;
  MapEnd input;
  MapEnd map;
};

Atlas::Atlas(const Rows& points, AtlasParts parts, const std::vector<StableIndex>* indices) {
  check_parts(points, parts);
  charts_ = std::make_shared<const Charts>(points, std::move(parts), indices);
}

Matrix Atlas::transform(const Rows& rows, const Context& context, RowIds* charts) const {
  return charts_->input.carry(rows, charts_->map, charts_->parts, charts, context);
}

Matrix Atlas::inverse_transform(const Rows& places, const Context& context) const {
  require(!charts_->parts.metric.is_precomputed(), "A map of precomputed distances has no rows to ",
          "go back to, so it has no inverse_transform and no score.");
  return charts_->map.carry(places, charts_->input, charts_->parts, nullptr, context);
}

Vector Atlas::novelty(const Rows& rows, const Context& context) const {
  const auto solve = [&](Index chart, const Points& part) {
    const AtlasParts& parts = charts_->parts;
    const AnchorSet& anchors = charts_->input.chart(chart);
    if (has_coordinates(parts.metric)) return anchors.novelty(part, parts.n_neighbors, context);
    const Index first = charts_->input.first_anchor(chart);
    return anchors.novelty(part, parts.spacings.segment(first, parts.chart_sizes[chart]), context);
  };
  return charts_->input.by_chart(rows, 1, solve, nullptr, context);
}

double Atlas::score(const Rows& rows, const Context& context) const {
  const Matrix judged = scored_rows(rows);
  const Matrix places = transform(judged, context);
  return round_trip_score(judged, inverse_transform(places, context));
}

}  // namespace lowdim
