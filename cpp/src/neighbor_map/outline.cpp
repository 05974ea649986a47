#include "neighbor_map/outline.hpp"

#include <cmath>
#include <mutex>

#include "base/random.hpp"
#include "linalg/product.hpp"

namespace lowdim::neighbor_map {

Outline::Outline(const Matrix& places, const Context& context) {
  constexpr Index kPairs = 48;
  Random random(0);
  const Matrix half = Matrix::NullaryExpr(kPairs, places.cols(), [&] { return random.normal(); })
                          .eval()
                          .rowwise()
                          .normalized();
  directions_.resize(2 * kPairs, places.cols());
  directions_ << half, -half;
  reaches_.setConstant(2 * kPairs, -HUGE_VAL);
  enclose(places, context);
  width_ = (reaches_.head(kPairs) + reaches_.tail(kPairs)).maxCoeff();
}

void Outline::enclose(const Matrix& places, const Context& context) {
  std::mutex mutex;
  context.parallel_for(places.rows(), 256, [&](Index begin, Index end) {
    const Vector most = product(directions_, places.middleRows(begin, end - begin).transpose())
                            .rowwise()
                            .maxCoeff();
    const std::lock_guard<std::mutex> lock(mutex);
    reaches_ = reaches_.cwiseMax(most);
  });
}

RowVector Outline::exit_from(const RowVector& place, double clearance) const {
  Index nearest = 0;
  const double depth = (reaches_ - directions_.lazyProduct(place.transpose())).minCoeff(&nearest);
  return place + (depth + clearance) * directions_.row(nearest);
}

}  // namespace lowdim::neighbor_map
