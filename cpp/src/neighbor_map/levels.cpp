#include "neighbor_map/levels.hpp"

#include <cmath>
#include <utility>

#include "base/row_ids.hpp"

namespace lowdim::neighbor_map {
namespace {

/// Moves each place by a share of the way that the places around it have to the layout. Near places
/// move alike, so clusters shift and stretch, and do not crack.
MatrixF warped(const MatrixF& map, const MatrixF& layout, const MapPlan& plan, Random random,
               const Context& context) {
  const RowIds sample = random.sample(map.rows(), 512);
  const Eigen::MatrixXf centres = map(sample, Eigen::indexing::all);
  const Eigen::MatrixXf ways = layout(sample, Eigen::indexing::all) - centres;
  const auto width = static_cast<float>(plan.warp_width);
  MatrixF moved = map;
  context.parallel_for(map.rows(), 256, [&](Index begin, Index end) {
    Eigen::ArrayXf weights(centres.rows());
    for (Index row = begin; row < end; ++row) {
      weights.setZero();
      for (Index c = 0; c < map.cols(); ++c)
        weights += (centres.col(c).array() - map(row, c)).square();
      weights = ((weights.minCoeff() - weights) / (2 * width * width)).max(-30.0f).exp();
      weights *= static_cast<float>(plan.warp) / weights.sum();
      for (Index c = 0; c < map.cols(); ++c) moved(row, c) += (weights * ways.col(c).array()).sum();
    }
  });
  return moved;
}

}  // namespace

MatrixF unit_sized(MatrixF places) {
  places.rowwise() -= places.cast<double>().colwise().mean().cast<float>().eval();
  const double square = places.cast<double>().squaredNorm() / static_cast<double>(places.rows());
  if (square > 0) places /= static_cast<float>(std::sqrt(square));
  return places;
}

Levels::Levels(Adjacency probabilities, const MapPlan& plan, Random random, const Context& context)
    : plan_(plan), random_(random), finest_(std::move(probabilities)) {
  while (coarser_.size() + 1 < plan.stages.size())
    coarser_.push_back(coarsened(coarsest(), plan.ratio, Random(random_.bits()), context));
}

RowIds Levels::seeds() const {
  RowIds nodes = all_rows(coarsest().size());
  for (auto level = coarser_.rbegin(); level != coarser_.rend(); ++level)
    nodes = picked(level->seeds, nodes);
  return nodes;
}

Descent Levels::draw(const MatrixF& layout, const Context& context) && {
  MatrixF guide = layout;
  std::vector<Stage> stages = plan_.stages;
  for (auto stage = stages.begin(); !coarser_.empty(); ++stage) {
    Coarsening level = std::move(coarser_.back());
    coarser_.pop_back();
    MatrixF map =
        descend(std::move(level.graph), {guide}, *stage, Random(random_.bits()), context).map;
    if (stage == stages.begin()) {
      const double share = firmness(*stage, map.norm() / std::sqrt(map.rows()));
      for (auto later = stage + 1; later != stages.end(); ++later) later->pull *= share;
      map = warped(unit_sized(map), layout, plan_, Random(random_.bits()), context);
    }
    guide = unit_sized(
        smoothed(map(level.parents, Eigen::indexing::all), coarsest(), kSmoothingRounds, context));
  }
  return descend(std::move(finest_), {guide}, stages.back(), random_, context);
}

}  // namespace lowdim::neighbor_map
