#include "mds/free_points.hpp"

#include "optimize/lbfgs.hpp"

namespace lowdim {

Outcome relax(MapLoss& loss, MatrixF& places, Index smacof_steps, const Plateau& plateau,
              History& history, const Context& context) {
  const auto count = static_cast<double>(places.rows());
  MatrixF forces;
  const auto function = [&](const VectorF& point, VectorF& gradient) {
    const Loss sums = loss.evaluate(
        Eigen::Map<const MatrixF>(point.data(), places.rows(), places.cols()), forces, context);
    gradient = Eigen::Map<const VectorF>(forces.data(), forces.size()) / static_cast<float>(count);
    return Loss{sums.value / count, sums.collapsed / count};
  };
  VectorF point = Eigen::Map<const VectorF>(places.data(), places.size());
  VectorF gradient;
  for (double before = HUGE_VAL; history.size() < smacof_steps && history.may_go_on();) {
    const Loss now = function(point, gradient);
    if (plateau.reached(before, now.value, 1)) break;
    before = now.value;
    point -= 0.5f * gradient;
    history.add(now);
  }
  const Outcome outcome = lbfgs(function, point, history.max_iter(), plateau, history);
  places = Eigen::Map<const MatrixF>(point.data(), places.rows(), places.cols());
  return outcome;
}

}  // namespace lowdim
