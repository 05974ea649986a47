#include "mds/gram.hpp"

#include <algorithm>

#include "base/aligned_array.hpp"
#include "base/require.hpp"
#include "kernels/dispatch.hpp"

namespace lowdim::mds {
namespace {

/// The most partial products, and so the most threads.
constexpr Index kGramLanes = 16;
/// And the most values in all of them together.
constexpr Index kGramLaneValues = Index{1} << 25;

Eigen::Map<Matrix> aligned_zeros(AlignedArray<double>& storage, Index rows, Index cols) {
  storage = aligned_array<double>(rows * cols);
  return Eigen::Map<Matrix>(storage.get(), rows, cols).setZero();
}

void require_known(const Matrix& sums) {
  require(sums.allFinite(), "PCoA needs every distance, and all within 1e150 times the typical ",
          "one; for unknown pairs use NonMetricMDS, and scale far items down.");
}

}  // namespace

Gram::Gram(const Items& items, double extent, Index cached_values)
    : items_(items),
      scale_(1 / extent),
      n_strips_((items.size() + items.block_rows() - 1) / items.block_rows()) {
  for (Index top = 0; top < size(); top += items.block_rows(), ++n_cached_strips_) {
    cached_values -= items.block_rows() * (size() - top);
    if (cached_values < 0) break;
  }
  cache_.resize(n_cached_strips_ * n_strips_);
}

const Matrix& Gram::distances(const DistanceSource::Block& rows, Index left, Matrix& buffer) {
  const Index strip = rows.ids[0] / items_.block_rows();
  const bool is_kept = strip < n_cached_strips_;
  Matrix& tile = is_kept ? cache_[strip * n_strips_ + left / items_.block_rows()] : buffer;
  if (!is_kept || tile.size() == 0) tile = items_.source().between(rows, items_.block(left));
  return tile;
}

void Gram::add_strip(kernels::SquaresTile tile, const Context& context) {
  const auto& kernel = kernels::active<kernels::Squares>();
  const Rows* table = items_.whole_table();
  const DistanceSource::Block rows = items_.block(tile.top);
  tile.rows = static_cast<Index>(rows.ids.size());
  Matrix buffer;
  for (tile.left = tile.top; tile.left < size(); tile.left += tile.cols) {
    context.poll();
    tile.cols =
        std::min(size() - tile.left, table ? kernels::kSquaresColumns : items_.block_rows());
    tile.row_step = table ? size() : tile.cols;
    if (!table) {
      kernel.doubles(tile, distances(rows, tile.left, buffer).data());
    } else if (table->is_single_precision()) {
      kernel.floats(tile, table->float_row(tile.top) + tile.left);
    } else {
      kernel.doubles(tile, table->double_row(tile.top) + tile.left);
    }
  }
}

Matrix Gram::times_squares(const Matrix& vectors, Shifts shifts, const Context& context) {
  using kernels::kSquaresGroup;
  const Index height = (vectors.rows() + kSquaresGroup - 1) / kSquaresGroup * kSquaresGroup;
  const Index width = (size() / kernels::kSquaresPadding + 2) * kernels::kSquaresPadding;
  AlignedArray<double> storage;
  Eigen::Map<Matrix> padded = aligned_zeros(storage, height, width);
  padded.topLeftCorner(vectors.rows(), size()) = vectors;
  const Index step = items_.block_rows();
  const Index n_lanes = std::min((n_strips_ + 2) / 3,
                                 std::clamp<Index>(kGramLaneValues / padded.size(), 2, kGramLanes));
  std::vector<AlignedArray<double>> lanes(n_lanes);
  const auto sum_lane = [&](Index lane, Index) {
    double* sums = aligned_zeros(lanes[lane], height, width).data();
    for (Index top = lane * step; top < size(); top += n_lanes * step) {
      add_strip({top, 0, 0, 0, 0, scale_, shifts.shift, shifts.square_shift, padded.data(), sums,
                 height, width},
                context);
    }
  };
  context.parallel_for(n_lanes, 1, sum_lane, "principal coordinates");
  Matrix products = Matrix::Zero(vectors.rows(), size());
  for (const AlignedArray<double>& sums : lanes) {
    products +=
        Eigen::Map<const Matrix>(sums.get(), height, width).topLeftCorner(vectors.rows(), size());
  }
  require_known(products);
  return products;
}

Matrix Gram::apply(const Matrix& vectors, Shifts shifts, const Context& context) {
  const Matrix images = times_squares(vectors, shifts, context);
  return -0.5 * (images.colwise() - Vector(images.rowwise().mean()));
}

Vector Gram::mean_squares(Shifts shifts, const Context& context) {
  return times_squares(Matrix::Ones(1, size()), shifts, context).row(0) /
         static_cast<double>(size());
}

Matrix Gram::dense(Shifts shifts, const Context& context) {
  Matrix whole(size(), size());
  context.parallel_for(size(), items_.block_rows(), [&](Index top, Index) {
    const DistanceSource::Block rows = items_.block(top);
    for (Index left = top; left < size(); left += items_.block_rows()) {
      context.poll();
      Matrix tile;
      tile = (distances(rows, left, tile).array() * scale_ + shifts.shift).square() +
             shifts.square_shift;
      whole.block(top, left, tile.rows(), tile.cols()) = tile;
      whole.block(left, top, tile.cols(), tile.rows()) = tile.transpose();
    }
  });
  whole.diagonal().setZero();
  require_known(whole);
  const Vector means = whole.rowwise().mean();
  const RowVector offsets = means.transpose().array() - means.mean();
  for (Index row = 0; row < size(); ++row) {
    whole.row(row) = -0.5 * ((whole.row(row) - offsets).array() - means[row]);
  }
  return whole;
}

}  // namespace lowdim::mds
