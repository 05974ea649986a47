// New rows on a finished map.

#include <algorithm>
#include <cmath>

#include "base/require.hpp"
#include "knn_graph/affinities.hpp"
#include "neighbor_map/plan.hpp"
#include "neighbor_map/state.hpp"
#include "neighbors/method.hpp"
#include "quality/recall.hpp"

namespace lowdim {
namespace neighbor_map {
namespace {

/// The places whose rows are averaged to rebuild one.
constexpr Index kRebuildingRows = 8;
constexpr Index kPlacingStarts = 5;
constexpr int kPlacingRounds = 12;

/// Weights that sum to 1, of which the nearest takes all as its distance falls to 0.
void favour_nearest(Eigen::Ref<Vector> weights, const RowVector& distances, double power) {
  for (Index at = 1; at < weights.size(); ++at) {
    const double ratio = distances[0] > 0 ? distances[0] / distances[at] : 0;
    weights[at] *= power == 2 ? ratio * ratio : ratio;
  }
  weights /= weights.sum();
}

/// Where the attraction of the weighted places balances. Its loss has a minimum in each cluster
/// that they lie in, so the search starts from the best of the nearest rows.
RowVector balance_point(const Eigen::MatrixXd& places, const Vector& weights) {
  Eigen::ArrayXd pulls(weights.size());
  const auto pull_at = [&](const auto& place) {
    pulls.setOnes();
    for (Index c = 0; c < places.cols(); ++c) pulls += (places.col(c).array() - place[c]).square();
    pulls = weights.array() / pulls;
    return pulls.sum();
  };
  Index best = 0;
  double most = 0;
  for (Index at = 0; at < std::min(kPlacingStarts, places.rows()); ++at) {
    if (const double pull = pull_at(places.row(at)); pull > most)
      std::tie(best, most) = std::pair(at, pull);
  }
  RowVector place = places.row(best);
  for (int round = 0; round < kPlacingRounds && weights[0] < 1; ++round) {
    const double total = pull_at(place);
    for (Index c = 0; c < places.cols(); ++c)
      place[c] = (pulls * places.col(c).array()).sum() / total;
  }
  return place;
}

}  // namespace

Matrix places_among(const Neighbors& near, const Matrix& places, Metric metric,
                    const Context& context) {
  const double power = affinity_power(metric);
  Matrix out(near.indices.rows(), places.cols());
  context.parallel_for(out.rows(), 64, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      Vector weights = near.distances.row(row);
      to_probabilities(weights, power, kPerplexityShare);
      favour_nearest(weights, near.distances.row(row), power);
      out.row(row) = balance_point(places(near.indices.row(row), Eigen::indexing::all), weights);
    }
  });
  return out;
}

}  // namespace neighbor_map

Matrix NeighborMap::transform(const Rows& rows, const Context& context) const {
  return neighbor_map::places_among(state_->nearest(rows, context), state_->places, parts().metric,
                                    context);
}

Vector NeighborMap::novelty(const Rows& rows, const Context& context) const {
  return state_->novelty(state_->nearest(rows, context), context);
}

Neighbors NeighborMap::nearest(const Rows& rows, const Context& context) const {
  return by_row_numbers(state_->nearest(rows, context), parts().distinct);
}

Matrix NeighborMap::transform(const Neighbors& near, const Context& context) const {
  return neighbor_map::places_among(by_node_numbers(near, parts().distinct), state_->places,
                                    parts().metric, context);
}

Vector NeighborMap::novelty(const Neighbors& near, const Context& context) const {
  return state_->novelty(by_node_numbers(near, parts().distinct), context);
}

double NeighborMap::score(const Rows& rows, const Context& context) const {
  const Index count = std::min(neighbor_map::kScoredNeighbors, parts().n_neighbors);
  const Neighbors near = state_->nearest(rows, context);
  const Matrix places = neighbor_map::places_among(near, state_->places, parts().metric, context);
  const Neighbors on_map = state_->by_places.nearest(places, count, context);
  return row_recall(as_graph(near), as_graph(on_map)).mean();
}

Matrix NeighborMap::inverse_transform(const Rows& places, const Context& context) const {
  const Rows& fitted = state_->rows;
  require(!parts().metric.is_precomputed() && fitted.rows() > 0,
          "A map of a graph or of a table of distances has no rows to rebuild.");
  require(places.cols() == state_->places.cols(), "The places have ", places.cols(),
          " columns, but the map has ", state_->places.cols(), ".");
  const Neighbors near = state_->by_places.nearest(places, neighbor_map::kRebuildingRows, context);
  Matrix out = Matrix::Zero(places.rows(), fitted.cols());
  context.parallel_for(out.rows(), 16, [&](Index begin, Index end) {
    RowVector values(out.cols());
    for (Index row = begin; row < end; ++row) {
      Vector weights = Vector::Ones(near.indices.cols());
      neighbor_map::favour_nearest(weights, near.distances.row(row), 1);
      for (Index at = 0; at < weights.size(); ++at) {
        const Index source = parts().distinct[near.indices(row, at)];
        const bool is_added = source >= fitted.rows();
        (is_added ? state_->added : fitted)
            .read(source - (is_added ? fitted.rows() : 0), values.data());
        out.row(row) += weights[at] * values;
      }
    }
  });
  return out;
}

}  // namespace lowdim
