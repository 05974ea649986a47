// New rows on a finished map.

#include <algorithm>
#include <cmath>

#include "base/require.hpp"
#include "distance/table.hpp"
#include "kernels/forces.hpp"
#include "neighbor_map/affinities.hpp"
#include "neighbor_map/graph.hpp"
#include "neighbor_map/state.hpp"
#include "neighbors/method.hpp"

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

Neighbors nearest_in_table(const Rows& distances, const RowIds& columns, Index count,
                           const Context& context) {
  const Table table(distances);
  Neighbors found = room_for(table.rows(), count);
  context.parallel_for(table.rows(), 16, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      Shortlist best(found, row);
      best.clear();
      for (RowId at = 0; at < static_cast<Index>(columns.size()); ++at) {
        best.offer(table(row, columns[at]), at);
      }
    }
  });
  finish_lists(found, Metric("precomputed"), 1, context);
  return found;
}

}  // namespace
}  // namespace neighbor_map

const NeighborIndex& NeighborMap::State::row_index(const Context& context) {
  const std::lock_guard<std::mutex> lock(mutex);
  if (!among_rows) {
    among_rows = neighbor_map::map_index(rows.subset(parts.distinct), parts.metric,
                                         parts.n_neighbors, parts.seed, context);
  }
  return *among_rows;
}

const NeighborIndex& NeighborMap::State::place_index(const Context& context) {
  const std::lock_guard<std::mutex> lock(mutex);
  return among_places ? *among_places : among_places.emplace(places, context);
}

Neighbors NeighborMap::State::nearest(const Rows& queries, Index count, const Context& context) {
  if (!parts.metric.is_precomputed()) return row_index(context).search(queries, count, context);
  require(queries.cols() == parts.places.rows(), "Each row must hold its distances to the ",
          parts.places.rows(), " fitted items, got ", queries.cols(), ".");
  return neighbor_map::nearest_in_table(queries, parts.distinct, count, context);
}

Matrix NeighborMap::State::places_among(const Neighbors& near, const Context& context) const {
  using namespace neighbor_map;
  const double power = affinity_power(parts.metric);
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

NeighborMap::NeighborMap(const Rows& rows, NeighborMapParts parts)
    : state_(std::make_shared<State>()) {
  const RowIds& distinct = parts.distinct;
  const auto count = static_cast<Index>(distinct.size());
  require(parts.places.cols() >= 1 && parts.places.cols() <= kernels::kMostMapAxes &&
              (parts.metric.is_precomputed() || rows.rows() == parts.places.rows()),
          "its places do not match its rows.");
  require(count >= 2 && distinct[0] >= 0 && distinct.back() < parts.places.rows() &&
              std::is_sorted(distinct.begin(), distinct.end()) && parts.spacings.size() == count,
          "its distinct rows are not among its rows.");
  require(parts.n_neighbors >= 1 && parts.n_neighbors < count,
          "its number of neighbours is out of range.");
  // A map is found in float, and placing squares the gaps on it.
  require(parts.places.cast<float>().allFinite(), "its places are out of range.");
  state_->rows = rows;
  state_->places = parts.places(distinct, Eigen::indexing::all);
  state_->parts = std::move(parts);
}

const NeighborMapParts& NeighborMap::parts() const { return state_->parts; }

Matrix NeighborMap::transform(const Rows& rows, const Context& context) const {
  return state_->places_among(state_->nearest(rows, parts().n_neighbors, context), context);
}

Vector NeighborMap::novelty(const Rows& rows, const Context& context) const {
  const Neighbors near = state_->nearest(rows, parts().n_neighbors, context);
  Vector out(rows.rows());
  for (Index row = 0; row < rows.rows(); ++row) {
    const double spacing = parts().spacings(near.indices.row(row)).mean();
    const double ratio = near.distances(row, 0) > 0 ? near.distances(row, 0) / spacing : 0;
    out[row] = neighbor_map::affinity_power(parts().metric) == 2 ? ratio : std::sqrt(ratio);
  }
  return out;
}

double NeighborMap::score(const Rows& rows, const Context& context) const {
  const Index count = std::min(neighbor_map::kScoredNeighbors, parts().n_neighbors);
  const Neighbors near = state_->nearest(rows, parts().n_neighbors, context);
  const Matrix places = state_->places_among(near, context);
  const Neighbors on_map = state_->place_index(context).search(places, count, context);
  Index kept = 0;
  for (Index row = 0; row < rows.rows(); ++row) {
    for (const RowId id : near.indices.row(row).head(count)) {
      kept += (on_map.indices.row(row).array() == id).count();
    }
  }
  return static_cast<double>(kept) / static_cast<double>(on_map.indices.size());
}

Matrix NeighborMap::inverse_transform(const Rows& places, const Context& context) const {
  require(!parts().metric.is_precomputed(),
          "A map of a table of distances has no rows to rebuild.");
  require(places.cols() == state_->places.cols(), "The places have ", places.cols(),
          " columns, but the map has ", state_->places.cols(), ".");
  const Index count = std::min(neighbor_map::kRebuildingRows, state_->places.rows());
  const Neighbors near = state_->place_index(context).search(places, count, context);
  Matrix out = Matrix::Zero(places.rows(), state_->rows.cols());
  context.parallel_for(out.rows(), 16, [&](Index begin, Index end) {
    RowVector values(out.cols());
    for (Index row = begin; row < end; ++row) {
      Vector weights = Vector::Ones(count);
      neighbor_map::favour_nearest(weights, near.distances.row(row), 1);
      for (Index at = 0; at < count; ++at) {
        state_->rows.read(parts().distinct[near.indices(row, at)], values.data());
        out.row(row) += weights[at] * values;
      }
    }
  });
  return out;
}

}  // namespace lowdim
