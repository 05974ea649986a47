#include "loss/monotone_stress.hpp"

#include <cmath>
#include <cstring>
#include <stdexcept>

namespace lowdim {

DistanceSource::Block Disparities::block_of(const Rows&, IdRange) const {
  throw std::logic_error("Only the pairs of a map have disparities.");
}

Matrix Disparities::between(const Block& a, const Block& b) const {
  MatrixF tile(a.ids.size(), b.ids.size());
  fill({a.ids, b.ids, a.ids == b.ids, 1, tile.data(), tile.cols()});
  return (tile.array() < 0).select(NAN, tile).cast<double>();
}

double without_rounding(double dissimilarity) {
  if (!(dissimilarity < 1e308)) return dissimilarity;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &dissimilarity, sizeof bits);
  bits = (bits + 0x80) & ~std::uint64_t{0xFF};
  std::memcpy(&dissimilarity, &bits, sizeof bits);
  return dissimilarity;
}

MonotoneStress::MonotoneStress(const PairOrder& order, const RowIds& items)
    : items_(items),
      n_pairs_(static_cast<double>(order.n_pairs())),
      disparities_(order.disparities()),
      stress_(make_pair_loss("stress", {})) {}

Loss MonotoneStress::evaluate(const RowsF& map, MatrixF& gradient, const Context& context) {
  const double squares = disparities_->regress(map, context);
  stress_->set_pairs({disparities_.get(), &items_, std::sqrt(n_pairs_ / (squares + 1e-30))});
  return stress_->evaluate(map, gradient, context);
}

MonotoneStress::Figures MonotoneStress::measure(const RowsF& map, const Context& context) {
  disparities_->regress(map, context);
  stress_->set_pairs({disparities_.get(), &items_});
  MatrixF gradient;
  const Loss loss = stress_->evaluate(map, gradient, context);
  // The residuals are orthogonal to the disparities.
  const double squares = loss.value + loss.collapsed;
  return {std::sqrt(loss.value / squares), disparities_->curve()};
}

}  // namespace lowdim
