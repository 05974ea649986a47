#include "neighbors/sketch.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/magnitude.hpp"
#include "base/random.hpp"
#include "linalg/principal_axes.hpp"
#include "linalg/product.hpp"
#include "neighbors/partition.hpp"

namespace lowdim {
namespace {

// On images, about 2% of the pairs pass the coarse sketch and 0.3% the fine one.
constexpr Index kCoarseAxes = 31;
constexpr Index kFineAxes = 127;
constexpr Index kWidestLossless = 64;
constexpr Index kBoxAxes = 8;
constexpr Index kMostBlockRows = 384;

Sketch reordered(const Sketch& sketch, const RowIds& order) {
  if (sketch.rows.size() == 0) return {};
  Sketch out;
  out.resize(sketch.rows.rows(), sketch.rows.cols());
  for (Index at = 0; at < out.rows.rows(); ++at) {
    out.rows.row(at) = sketch.rows.row(order[at]);
    out.half_norms[at] = sketch.half_norms[order[at]];
  }
  return out;
}

}  // namespace

void Sketch::resize(Index n_rows, Index cols) {
  rows.resize(n_rows, cols);
  half_norms.resize(n_rows);
}

void Sketch::set_row(Index at, const Eigen::Ref<const RowVector>& values) {
  // A float dot product of n terms errs by at most n eps/2 |a| |b|. The rest of the margin covers
  // the rounding of the coordinates, and underflow.
  const Index n_roundings = std::min<Index>(values.size(), 256) + values.size() / 256 + 32;
  const double margin = static_cast<double>(n_roundings) * std::numeric_limits<float>::epsilon();
  const double squared_norm = values.squaredNorm();
  if (squared_norm < 1e30) {
    rows.row(at) = values.cast<float>();
    half_norms[at] = static_cast<float>(0.5 * squared_norm * (1 - margin) - 1e-30);
  } else {
    // A query beyond the range of float: its bound rules nothing out.
    rows.row(at).setZero();
    half_norms[at] = -1e30F;
  }
}

Sketcher::Sketcher(const Rows& points, double factor, const Context& context) : factor_(factor) {
  const Index cols = points.cols();
  const Index n_samples = std::clamp<Index>(points.rows() / 16, 64, 2048);
  const BoundedSample sample = bounded_sample(
      points, Random(0).sample(points.rows(), std::min(n_samples, 16 + (Index{1} << 22) / cols)));
  centre_ = factor * sample.centre;
  const bool wants_fine = cols > 2 * kFineAxes && sample.rows.rows() > 4 * kFineAxes;
  const Index wanted = cols <= kWidestLossless ? cols : wants_fine ? kFineAxes : kCoarseAxes;
  axes_ = principal_axes(sample.rows, wanted, context, 2).vectors;
  n_coarse_ = cols <= kWidestLossless ? axes_.cols() : std::min(axes_.cols(), kCoarseAxes);
  lossy_ = n_coarse_ < cols;
}

void Sketcher::read_centred(const Rows& rows, Index row, Eigen::Ref<RowVector> out) const {
  rows.read(row, out.data());
  out = out * factor_ - centre_;
}

SketchedRows Sketcher::sketch(const Rows& rows, const Context& context) const {
  const bool has_fine = axes_.cols() > n_coarse_;
  Sketch coarse;
  Sketch fine;
  coarse.resize(rows.rows(), n_coarse_ + Index{lossy_});
  if (has_fine) fine.resize(rows.rows(), axes_.cols() + 1);
  const Index chunk = std::min<Index>(240, 4 * rows_per_chunk(rows.cols()));
  context.parallel_for(rows.rows(), chunk, [&](Index begin, Index end) {
    Matrix centred(end - begin, rows.cols());
    for (Index row = begin; row < end; ++row) read_centred(rows, row, centred.row(row - begin));
    const Matrix scores = product(centred, axes_);
    RowVector values(axes_.cols() + 1);
    for (Index at = 0; at < end - begin; ++at) {
      const double squared_norm = centred.row(at).squaredNorm();
      const auto write = [&](Sketch& sketch, Index n_axes) {
        values.head(n_axes) = scores.row(at).head(n_axes);
        values[n_axes] = std::sqrt(std::max(squared_norm - values.head(n_axes).squaredNorm(), 0.0));
        sketch.set_row(begin + at, values.head(sketch.rows.cols()));
      };
      write(coarse, n_coarse_);
      if (has_fine) write(fine, axes_.cols());
    }
  });

  const Matrix leading =
      coarse.rows.leftCols(std::min(kBoxAxes, coarse.rows.cols())).cast<double>();
  // Whole blocks of very wide rows must still fit in memory and be quick to multiply.
  const Index block_rows = std::clamp<Index>((Index{1} << 22) / rows.cols(), 16, kMostBlockRows);
  Partition tree = partition(leading, block_rows, context);
  SketchedRows out;
  out.source = rows;
  for (const Partition::Cell& leaf : tree.leaves()) out.starts.push_back(leaf.begin);
  out.starts.push_back(rows.rows());
  out.order = std::move(tree.order);
  out.coarse = reordered(coarse, out.order);
  out.fine = reordered(fine, out.order);

  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  out.lowest = Matrix::Constant(out.n_blocks(), leading.cols(), kInfinity);
  out.highest = -out.lowest;
  for (Index block = 0; block < out.n_blocks(); ++block) {
    for (Index at = out.starts[block]; at < out.starts[block + 1]; ++at) {
      const double slack = 2e-6 * std::sqrt(std::abs(out.coarse.half_norms[at]));
      const auto point = leading.row(out.order[at]).array();
      out.lowest.row(block) = out.lowest.row(block).array().min(point - slack);
      out.highest.row(block) = out.highest.row(block).array().max(point + slack);
    }
  }
  return out;
}

void Sketcher::complete(const SketchedRows& rows, Index block, Sketch& out) const {
  out.resize(rows.block_size(block), centre_.size());
  RowVector centred(centre_.size());
  for (Index at = 0; at < rows.block_size(block); ++at) {
    read_centred(rows.source, rows.order[rows.starts[block] + at], centred);
    out.set_row(at, centred);
  }
}

const Sketch& CompleteBlocks::get(Index block, Sketch& scratch) {
  // Where the bounds prune well, no block is wanted this often, and no memory is spent.
  constexpr Index often = 12;
  constexpr Index most_values = Index{1} << 26;
  Block& own = blocks_[block];
  if (own.is_kept) return own.sketch;
  sketcher_.complete(rows_, block, scratch);
  if (++own.n_requests == often && n_values_.fetch_add(scratch.rows.size()) < most_values) {
    own.sketch = scratch;
    own.is_kept = true;
  }
  return scratch;
}

}  // namespace lowdim
