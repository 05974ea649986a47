#include "neighbors/cell_space.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "kernels/neural.hpp"
#include "linalg/principal_axes.hpp"
#include "linalg/product.hpp"

namespace lowdim {
namespace {

/// Rows are shortened to this many typical lengths, whose squares float32 can add.
constexpr double kLongestProjected = 1e12;

}  // namespace

CellSpace::CellSpace(const Rows& points, Index n_axes, double least_variance, std::uint64_t seed,
                     const Context& context) {
  const Index count = std::max<Index>(256, 12 * n_axes);
  const BoundedSample sample = bounded_sample(points, Random(seed).sample(points.rows(), count));
  centre_ = sample.centre;
  scale_ = sample.scale;
  const double total = sample.rows.squaredNorm() / static_cast<double>(sample.rows.rows());
  if (n_axes == 0 || total == 0) return;
  const Eigenpairs principal = principal_axes(sample.rows, n_axes, context, 1);
  if (principal.values.sum() >= least_variance * total) axes_ = principal.vectors.cast<float>();
}

CellSpace::Projected CellSpace::project(const Rows& rows, const Context& context) const {
  Projected out{MatrixF(rows.rows(), width()), Eigen::VectorXf::Zero(rows.rows())};
  const kernels::Neural& scaling = kernels::active<kernels::Neural>();
  context.parallel_for(rows.rows(), 132, [&](Index begin, Index end) {
    MatrixF wide(is_lossy() ? end - begin : 0, rows.cols());
    RowVector values(rows.cols());
    for (Index row = begin; row < end; ++row) {
      const float* floats = rows.float_row(row);
      const double* doubles = rows.double_row(row);
      if (!floats && !doubles) rows.read(row, values.data());
      float* to = is_lossy() ? wide.row(row - begin).data() : out.rows.row(row).data();
      double square = floats
                          ? scaling.scale_floats({rows.cols(), floats, centre_.data(), scale_, to})
                          : scaling.scale_doubles({rows.cols(), doubles ? doubles : values.data(),
                                                   centre_.data(), scale_, to});
      if (!(square <= kLongestProjected * kLongestProjected)) {
        rows.read(row, values.data());
        values = kLongestProjected * (0.5 * values - 0.5 * centre_).stableNormalized();
        Eigen::Map<Eigen::RowVectorXf>(to, rows.cols()) = values.cast<float>();
        square = kLongestProjected * kLongestProjected;
      }
      if (is_lossy()) out.remainders[row] = static_cast<float>(square);
    }
    if (!is_lossy()) return;
    auto projected = out.rows.middleRows(begin, end - begin);
    multiply(wide, axes_, projected);
    auto remainders = out.remainders.segment(begin, end - begin);
    // What is left of a small difference of large squares is rounding.
    remainders = (0.9999f * remainders - projected.rowwise().squaredNorm()).cwiseMax(0);
  });
  return out;
}

}  // namespace lowdim
