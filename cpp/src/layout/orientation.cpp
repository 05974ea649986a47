#include "layout/orientation.hpp"

#include "base/ordered_sum.hpp"
#include "linalg/large_eigen.hpp"
#include "linalg/product.hpp"

namespace lowdim {

Orientation orient(const Matrix& map, const WeightedRows& selection, const WeightedRows& keyed,
                   const Vector& keys, const Context& context) {
  const Index m = map.cols();
  const auto weight = [](const WeightedRows& rows, Index at) {
    return rows.weights.size() > 0 ? rows.weights[at] : 1.0;
  };
  RowVector centre = RowVector::Zero(m);
  double total = 0;
  for (Index at = 0; at < selection.size(); ++at) {
    centre += weight(selection, at) * map.row(selection.ids[at]);
    total += weight(selection, at);
  }
  centre /= total;

  const auto scatter = [&](Index begin, Index end) {
    Matrix rows(end - begin, m);
    for (Index at = begin; at < end; ++at) {
      rows.row(at - begin) =
          std::sqrt(weight(selection, at)) * (map.row(selection.ids[at]) - centre);
    }
    return product(rows.transpose(), rows);
  };
  const auto total_scatter =
      ordered_sum<Matrix>(selection.size(), 4096, Matrix::Zero(m, m), scatter, context);
  Matrix rotation = large_symmetric_eigen(total_scatter, context).vectors;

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
