#include "distance/source.hpp"

#include <cmath>

#include "distance/dense.hpp"
#include "distance/metric.hpp"
#include "distance/sparse.hpp"
#include "distance/table.hpp"
#include "kernels/pairs.hpp"

namespace lowdim {
namespace {

/// Narrower sparse rows are faster as dense blocks.
constexpr Index kWideSparse = 1024;

/// One minus the cosine, from the Euclidean distances between rows of length 1.
class AngleDistances final : public DistanceSource {
 public:
  explicit AngleDistances(std::unique_ptr<DistanceSource> chords) : chords_(std::move(chords)) {}

  Index block_rows() const override { return chords_->block_rows(); }
  Block block(IdRange ids) const override { return chords_->block(ids); }
  Block block_of(const Rows& others, IdRange ids) const override {
    return chords_->block_of(others, ids);
  }

  Matrix between(const Block& a, const Block& b) const override {
    Matrix tile = (chords_->between(a, b) / chords_->factor()).cwiseAbs2() / 2;
    for (const RowId j : b.blanks) tile.col(j).setOnes();
    for (const RowId i : a.blanks) {
      tile.row(i).setOnes();
      for (const RowId j : b.blanks) tile(i, j) = 0;
    }
    return tile;
  }

 private:
  std::unique_ptr<DistanceSource> chords_;
};

}  // namespace

void DistanceSource::set_factor(double largest) {
  require(std::isfinite(largest), "Rows differ by more than float64 can hold; scale them down.");
  // The largest value goes to 2^400, which leaves room for sums above and for small detail below.
  if (largest > 0) factor_ = std::ldexp(1.0, std::min(1000, 400 - std::ilogb(largest)));
}

void DistanceSource::fill(const Targets& targets) const {
  const Matrix tile = between(block(targets.rows), block(targets.cols));
  for (Index i = 0; i < tile.rows(); ++i) {
    for (Index j = 0; j < tile.cols(); ++j) {
      const bool counts = tile(i, j) >= 0 && (!targets.upper || j > i);
      targets.values[i * targets.row_step + j] =
          counts ? static_cast<float>(tile(i, j) * targets.factor) : kernels::kNoTarget;
    }
  }
}

std::unique_ptr<DistanceSource> make_distances(const Rows& rows, Metric metric, const RowIds& ids,
                                               const Context& context) {
  if (metric.is_precomputed()) return std::make_unique<TableDistances>(rows, ids, context);
  const bool sparse = rows.is_sparse() && rows.cols() > kWideSparse;
  auto source = (sparse ? sparse_distances : dense_distances)(rows, metric, ids, context);
  if (metric.definition().form != MetricForm::angle) return source;
  return std::make_unique<AngleDistances>(std::move(source));
}

}  // namespace lowdim
