#include "distance/dense.hpp"

#include <algorithm>
#include <array>

#include "base/magnitude.hpp"
#include "distance/metric.hpp"
#include "kernels/pairs.hpp"
#include "linalg/product.hpp"

namespace lowdim {
namespace {

/// |a - b| from |a|^2 + |b|^2 - 2 a.b, or from the differences where that loses digits.
template <class Scalar>
void euclidean_tile(const kernels::DistanceTile<Scalar>& tile) {
  using View = Eigen::Map<const RowMajor<Scalar>>;
  const View a(tile.a.values, tile.a.count, tile.width);
  const View b(tile.b.values, tile.b.count, tile.width);
  Eigen::Map<RowMajor<Scalar>> out(tile.tile, a.rows(), tile.row_step);
  // On the diagonal, in bands that stop at it.
  const Index band = tile.upper ? 32 : b.rows();
  for (Index first = 0; first < b.rows(); first += band) {
    const Index width = std::min(band, b.rows() - first);
    const Index height = tile.upper ? first + width : a.rows();
    multiply(a.topRows(height), b.middleRows(first, width).transpose(),
             out.block(0, first, height, width));
  }
  if constexpr (std::is_same_v<Scalar, float>) {
    kernels::active<kernels::Pairs>().float_distances(tile);
  } else {
    kernels::active<kernels::Pairs>().double_distances(tile);
  }
}

class DenseDistances final : public DistanceSource {
 public:
  DenseDistances(const Rows& rows, Metric metric, const RowIds& ids, const Context& context)
      : rows_(rows), metric_(metric), centre_(RowVector::Zero(rows.cols())) {
    if (metric.definition().form == MetricForm::ratio) return;
    const Rows view = metric.view(rows);
    if (metric.definition().has_square_key()) centre_ = central_point(view, ids);
    const auto largest_in = [&](Index begin, Index end) {
      double largest = 0;
      RowVector row(view.cols());
      for (Index at = begin; at < end; ++at) {
        view.read(ids[at], row.data());
        largest = std::max(largest, (row - centre_).cwiseAbs().maxCoeff());
      }
      return largest;
    };
    set_factor(largest_of(static_cast<Index>(ids.size()), block_rows(), largest_in, context));
  }

  Index block_rows() const override {
    return std::clamp<Index>((Index{1} << 22) / rows_.cols(), 4, 192);
  }

  Block block(IdRange ids) const override { return block_of(rows_, ids); }

  Block block_of(const Rows& others, IdRange ids) const override {
    Block block = DistanceSource::block(ids);
    block.values = metric_.view(others).gather(block.ids);
    for (RowId at = 0; at < ids.size() && metric_.definition().form == MetricForm::angle; ++at) {
      if (block.values.row(at).isZero(0)) block.blanks.push_back(at);
    }
    block.values = (block.values.rowwise() - centre_) * factor_;
    block.squares = block.values.rowwise().squaredNorm();
    return block;
  }

  Matrix between(const Block& a, const Block& b) const override {
    if (!metric_.definition().has_square_key()) return summed(a.values, b.values);
    Matrix tile(a.ids.size(), b.ids.size());
    euclidean_tile<double>({{tile.rows(), a.values.data(), a.squares.data(), nullptr},
                            {tile.cols(), b.values.data(), b.squares.data(), nullptr},
                            rows_.cols(),
                            tile.data(),
                            tile.cols(),
                            false});
    return tile;
  }

 private:
  Matrix summed(const Matrix& a, const Matrix& b) const {
    constexpr Index panel = kernels::kMetricPanel;
    const Index n_panels = (b.rows() + panel - 1) / panel;
    Matrix panels = Matrix::Zero(n_panels * b.cols(), panel);
    for (Index j = 0; j < b.rows(); ++j) {
      panels.col(j % panel).segment(j / panel * b.cols(), b.cols()) = b.row(j);
    }
    Matrix keys(a.rows(), n_panels * panel);
    metric_.definition().kernels().tile(
        {a.data(), a.rows(), panels.data(), n_panels, a.cols(), keys.data()});
    if (keys.cols() == b.rows()) return keys;
    return keys.leftCols(b.rows());
  }

  Rows rows_;
  Metric metric_;
  RowVector centre_;
};

}  // namespace

std::unique_ptr<DistanceSource> dense_distances(const Rows& rows, Metric metric, const RowIds& ids,
                                                const Context& context) {
  return std::make_unique<DenseDistances>(rows, metric, ids, context);
}

RowVector central_point(const Rows& rows, const RowIds& ids) {
  RowIds five;
  for (std::size_t part = 1; part < 10; part += 2) five.push_back(ids[part * ids.size() / 10]);
  const Matrix values = rows.gather(five);
  RowVector centre(rows.cols());
  for (Index c = 0; c < rows.cols(); ++c) {
    std::array<double, 5> column{};
    for (int row = 0; row < 5; ++row) column[row] = values(row, c);
    std::nth_element(column.begin(), column.begin() + 2, column.end());
    centre[c] = column[2];
  }
  return centre;
}

void PointDistances::set_points(const MatrixF& points, const Eigen::VectorXf& remainders) {
  points_ = &points;
  remainders_ = remainders.size() > 0 ? remainders.data() : nullptr;
  squares_ = points.rowwise().squaredNorm();
}

DistanceSource::Block PointDistances::block_of(const Rows&, IdRange) const {
  throw std::logic_error("Points with remainders have no distances to other rows.");
}

Matrix PointDistances::between(const Block& a, const Block& b) const {
  MatrixF tile(a.ids.size(), b.ids.size());
  fill({a.ids, b.ids, false, 1, tile.data(), tile.cols()});
  return tile.cast<double>();
}

void PointDistances::fill(const Targets& targets) const {
  eigen_assert(targets.factor == 1);
  const auto normed = [&](IdRange ids) {
    return kernels::NormedRows<float>{ids.size(), points_->row(ids[0]).data(), &squares_[ids[0]],
                                      remainders_ ? remainders_ + ids[0] : nullptr};
  };
  euclidean_tile<float>({normed(targets.rows), normed(targets.cols), points_->cols(),
                         targets.values, targets.row_step, targets.upper});
}

}  // namespace lowdim
