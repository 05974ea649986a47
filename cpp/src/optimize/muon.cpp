#include "optimize/muon.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/product.hpp"

namespace lowdim {
namespace {

/// Newton and Schulz's iteration for a matrix with no more rows than columns. The polynomial is
/// steep at 0, and leaves the singular values between about 0.7 and 1.2.
void level_singular_values(MatrixF& wide) {
  const float length = wide.norm();
  if (!(length > 1e-20f)) return;
  wide /= length;
  for (int round = 0; round < 4; ++round) {
    const MatrixF gram = product(wide, wide.transpose());
    MatrixF factor = 2.0315f * product(gram, gram) - 4.775f * gram;
    factor.diagonal().array() += 3.4445f;
    wide = product(factor, wide);
  }
}

}  // namespace

void Muon::step(Eigen::Map<MatrixF> weights, const Eigen::Map<const MatrixF>& gradient,
                double rate) {
  if (mean_.size() == 0) mean_.setZero(weights.rows(), weights.cols());
  mean_ = 0.9f * mean_ + 0.1f * gradient;
  MatrixF direction = 0.9f * mean_ + 0.1f * gradient;
  const bool is_tall = weights.rows() > weights.cols();
  if (is_tall) direction.transposeInPlace();
  level_singular_values(direction);
  if (is_tall) direction.transposeInPlace();
  const double widening = static_cast<double>(weights.cols()) / static_cast<double>(weights.rows());
  weights -= static_cast<float>(rate * std::sqrt(std::max(1.0, widening))) * direction;
}

}  // namespace lowdim
