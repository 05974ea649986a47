#include "lowdim/atlas.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "base/require.hpp"
#include "knn/graph.hpp"
#include "spectral/patch.hpp"
#include "spectral/spanning.hpp"
#include "spectral/whitening.hpp"

namespace lowdim {
namespace {

using spectral::Finder;
using spectral::Patch;
using spectral::Points;

/// Anchors in the space in which they are searched.
class Space {
 public:
  Space(const Rows& anchors, Whitening whitening)
      : anchors_(anchors), whitening_(std::move(whitening)) {}

  const Rows& anchors() const { return anchors_; }

  spectral::Queries queries(const Points& rows, const Context& context) const {
    return {spectral::whitened(rows, whitening_, context), {}};
  }

  const Finder& finder(const Context& context) const {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (!finder_) {
      const Points points = spectral::whitened(Points(anchors_), whitening_, context);
      finder_ = std::make_unique<Finder>(points, context);
    }
    return *finder_;
  }

 private:
  Rows anchors_;
  Whitening whitening_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<Finder> finder_;
};

/// One end of the map: the input's space, or the places'.
struct Side {
  std::unique_ptr<Space> routing;
  std::vector<std::unique_ptr<Space>> charts;
};

/// The distance from the origin to the nearest member, over that member's mean distance to the
/// rest.
double relative_distance(const Patch& patch) {
  const Matrix& offsets = patch.offsets();
  const double spacing = (offsets.rowwise() - offsets.row(0)).rowwise().norm().sum();
  const auto others = static_cast<double>(patch.size() - 1);
  // Beyond this the members' offsets are equal to rounding.
  constexpr double kFarthest = 1e15;
  const double distance = offsets.row(0).norm() * others;
  return distance > 0 ? std::min(kFarthest, distance / spacing) : 0;
}

}  // namespace

class Atlas::Charts {
 public:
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

  /// The combination of `to`'s anchors whose weights rebuild each row from `from`'s.
  Matrix carry(const Space& from, const Space& to, const Points& rows,
               const Context& context) const {
    const Finder& finder = from.finder(context);
    const spectral::Queries queries = from.queries(rows, context);
    Adjacency lists = finder.nearest(queries, parts_.n_neighbors, context);
    spectral::span_queries(finder, queries, lists, parts_.dimension, parts_.reach, context);
    Matrix out(rows.size(), to.anchors().cols());
    spectral::for_each_patch(finder.points(), lists, queries.points, context,
                             [&](Patch& patch, Index row) {
                               auto weights = lists.row_values(row);
                               if (weights[0] == 0) {
                                 weights.setUnit(0);  // The row is that anchor.
                               } else if (parts_.reg > 0) {
                                 patch.regularized_weights(parts_.reg, weights);
                               } else {
                                 patch.decompose(parts_.dimension, Patch::Around::near_mean);
                                 patch.tangent_weights(weights);
                               }
                               patch.combine(to.anchors(), lists.row(row), weights, &out(row, 0));
                             });
    return out;
  }

  Matrix novelty(const Space& space, const Points& rows, const Context& context) const {
    const Finder& finder = space.finder(context);
    const spectral::Queries queries = space.queries(rows, context);
    const Points nearest = finder.points().select(finder.nearest(queries, 1, context).targets);
    const Adjacency lists = finder.nearest({nearest, {}}, parts_.n_neighbors + 1, context);
    // Whitening drops the directions in which the data does not vary, so look without it too.
    Matrix out = Matrix::Zero(rows.size(), 1);
    const auto measure = [&](Patch& patch, Index row) {
      out(row, 0) = std::max(out(row, 0), relative_distance(patch));
    };
    spectral::for_each_patch(finder.points(), lists, queries.points, context, measure);
    spectral::for_each_patch(space.anchors(), lists, rows, context, measure);
    return out;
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
    Labels labels{space.finder(context).nearest(space.queries(rows, context), 1, context).targets,
                  static_cast<Index>(ends_.size())};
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
  const Charts& all = *charts_;
  return all.by_chart(all.input, rows, all.map.routing->anchors().cols(), charts, context,
                      [&](Index chart, const Points& part) {
                        return all.carry(*all.input.charts[chart], *all.map.charts[chart], part,
                                         context);
                      });
}

Matrix Atlas::inverse_transform(const Rows& places, const Context& context) const {
  const Charts& all = *charts_;
  return all.by_chart(all.map, places, all.input.routing->anchors().cols(), nullptr, context,
                      [&](Index chart, const Points& part) {
                        return all.carry(*all.map.charts[chart], *all.input.charts[chart], part,
                                         context);
                      });
}

Vector Atlas::novelty(const Rows& rows, const Context& context) const {
  const Charts& all = *charts_;
  return all.by_chart(all.input, rows, 1, nullptr, context, [&](Index chart, const Points& part) {
    return all.novelty(*all.input.charts[chart], part, context);
  });
}

}  // namespace lowdim
