#include "lowdim/atlas.hpp"

#include <algorithm>
#include <numeric>

#include "base/require.hpp"
#include "graph/components.hpp"
#include "spectral/space.hpp"

namespace lowdim {

using spectral::Points;
using spectral::Space;

class Atlas::Charts {
 public:
  /// One end of the map: the input's space, or the places'.
  struct Side {
    std::unique_ptr<Space> routing;
    std::vector<std::unique_ptr<Space>> charts;
  };

  Charts(const Rows& points, AtlasParts given) : parts_(std::move(given)) {
    const auto is_point = [&](RowId id) { return id >= 0 && id < points.rows(); };
    require(std::all_of(parts_.anchors.begin(), parts_.anchors.end(), is_point),
            "its anchors are not among its points.");
    const Rows anchors = points.subset(parts_.anchors);
    check(anchors);
    const Rows places(parts_.places);
    input.routing = std::make_unique<Space>(anchors, parts_.routing);
    map.routing = std::make_unique<Space>(places, Whitening());
    Index end = 0;
    for (const Index size : parts_.chart_sizes) {
      ends_.push_back(end += size);
      const Whitening& whitening = parts_.whitenings[input.charts.size()];
      input.charts.push_back(std::make_unique<Space>(anchors.slice(end - size, end), whitening));
      map.charts.push_back(std::make_unique<Space>(places.slice(end - size, end), Whitening()));
    }
  }

  /// `solve(chart, rows)` gives `cols` values for each row that falls in that chart of `side`.
  template <class Solve>
  Matrix by_chart(const Side& side, const Rows& rows, Index cols, RowIds* labels,
                  const Context& context, const Solve& solve) const {
    require(rows.cols() == side.routing->anchors().cols(), "The rows have ", rows.cols(),
            " columns, but the map takes ", side.routing->anchors().cols(), ".");
    Matrix out(rows.rows(), cols);
    if (labels) labels->assign(rows.rows(), 0);
    const auto block = [&](Index begin, Index end) {
      const Points points(rows.slice(begin, end));
      if (ends_.size() == 1) {
        out.middleRows(begin, end - begin) = solve(0, points);
      } else {
        const Labels routes = route(*side.routing, points, context);
        if (labels) std::copy(routes.of_row.begin(), routes.of_row.end(), labels->begin() + begin);
        const std::vector<RowIds> members = routes.members();
        for (Index chart = 0; chart < routes.count; ++chart) {
          if (members[chart].empty()) continue;
          const Matrix part = solve(chart, points.select(members[chart]));
          for (Index at = 0; at < part.rows(); ++at)
            out.row(begin + members[chart][at]) = part.row(at);
        }
      }
      require(out.middleRows(begin, end - begin).allFinite(),
              "Some rows lie so far from the fitted ones that float64 overflows; rescale them.");
    };
    // Blocks that stay in the cache, a thread to each; a few rows share the threads within one.
    const Index size = std::clamp<Index>((Index{1} << 21) / std::max(rows.cols(), cols), 16, 8192);
    if (rows.rows() > size * context.n_threads()) {
      (ends_.size() == 1 ? *side.charts[0] : *side.routing).finder(context);
      context.parallel_for(rows.rows(), size, block, "placing rows");
    } else if (rows.rows() > 0) {
      block(0, rows.rows());
    }
    return out;
  }

  Matrix carry(const Side& from, const Side& to, const Rows& rows, RowIds* labels,
               const Context& context) const {
    const auto solve = [&](Index chart, const Points& part) {
      return from.charts[chart]->carry(part, *to.charts[chart], parts_, context);
    };
    return by_chart(from, rows, to.routing->anchors().cols(), labels, context, solve);
  }

  Vector novelty(const Rows& rows, const Context& context) const {
    return by_chart(input, rows, 1, nullptr, context, [&](Index chart, const Points& part) {
      return input.charts[chart]->novelty(part, parts_.n_neighbors, context);
    });
  }

  Side input;
  Side map;

 private:
  void check(const Rows& anchors) const {
    const auto fits = [&](const Whitening& whitening) {
      return whitening.is_identity() ||
             (whitening.axes.rows() == anchors.cols() && whitening.centre.size() == anchors.cols());
    };
    const std::vector<Index>& sizes = parts_.chart_sizes;
    const auto is_size = [&](Index size) { return size > 1 && size <= anchors.rows(); };
    require(!sizes.empty() && std::all_of(sizes.begin(), sizes.end(), is_size) &&
                std::accumulate(sizes.begin(), sizes.end(), Index{0}) == anchors.rows() &&
                parts_.places.rows() == anchors.rows() && parts_.places.cols() > 0,
            "its charts, anchors and places do not match.");
    require(parts_.whitenings.size() == sizes.size() && fits(parts_.routing) &&
                std::all_of(parts_.whitenings.begin(), parts_.whitenings.end(), fits),
            "its whitenings do not match its charts.");
    require(parts_.n_neighbors > 0 && parts_.n_neighbors < anchors.rows() && parts_.dimension > 0 &&
                parts_.dimension <= parts_.places.cols() && parts_.reach >= 0 && parts_.reg >= 0,
            "its settings for placing rows are out of range.");
  }

  Labels route(const Space& space, const Points& rows, const Context& context) const {
    Labels labels{space.nearest_anchors(rows, context), static_cast<Index>(ends_.size())};
    for (RowId& label : labels.of_row) {
      label =
          static_cast<RowId>(std::upper_bound(ends_.begin(), ends_.end(), label) - ends_.begin());
    }
    return labels;
  }

  AtlasParts parts_;
  std::vector<Index> ends_;
};

Atlas::Atlas(const Rows& points, AtlasParts parts)
    : charts_(std::make_shared<const Charts>(points, std::move(parts))) {}

Matrix Atlas::transform(const Rows& rows, const Context& context, RowIds* charts) const {
  return charts_->carry(charts_->input, charts_->map, rows, charts, context);
}

Matrix Atlas::inverse_transform(const Rows& places, const Context& context) const {
  return charts_->carry(charts_->map, charts_->input, places, nullptr, context);
}

Vector Atlas::novelty(const Rows& rows, const Context& context) const {
  return charts_->novelty(rows, context);
}

}  // namespace lowdim
