#include "layout/orientation.hpp"

#include "linalg/principal_axes.hpp"

namespace lowdim {

Orientation orient(const Matrix& map, const WeightedRows& selection, const WeightedRows& keyed,
                   const Vector& keys, const Context& context) {
  const Index m = map.cols();
  Matrix selected = map(selection.ids, Eigen::indexing::all);
  const Vector weights =
      selection.weights.size() > 0 ? selection.weights : Vector::Ones(selection.size());
  RowVector centre = RowVector::Zero(m);
  for (Index at = 0; at < selection.size(); ++at) centre += weights[at] * selected.row(at);
  centre /= weights.sum();
  selected = weights.cwiseSqrt().asDiagonal() * (selected.rowwise() - centre);
  Matrix rotation = axes_of_map(selected, context).vectors;

  // Scaled first, so that no sum of keys overflows.
  Vector centred_keys = keys / std::max(keys.cwiseAbs().maxCoeff(), 1e-307);
  centred_keys.array() -= centred_keys.mean();
  RowVector rising = RowVector::Zero(m);
  for (Index at = 0; at < keyed.size(); ++at) {
    rising += centred_keys[at] * (map.row(keyed.ids[at]) - centre);
  }
  for (Index axis = 0; axis < m; ++axis) {
    if (rising.dot(rotation.col(axis)) < 0) rotation.col(axis) *= -1;
  }
  return {centre, rotation};
}

}  // namespace lowdim
