#include "nndp/sketched_axes.hpp"

#include <algorithm>

#include "linalg/principal_axes.hpp"
#include "linalg/product.hpp"
#include "nndp/scaling.hpp"

namespace lowdim::nndp {
namespace {

/// A sample of very wide rows, read one at a time in the model's unit and near the origin.
class WideSample {
 public:
  WideSample(const Rows& rows, RowIds ids, const NndpModel& model, const Context& context)
      : rows_(rows), ids_(std::move(ids)), model_(model), shift_(model.offset) {
    if (!rows.is_sparse()) return;
    // Only columns that every row fills can lie far from zero, and so only they are shifted.
    std::vector<Index> filled(rows.cols());
    std::vector<Rows::Entry> entries;
    for (const RowId id : ids_) {
      context.poll();
      rows.read_nonzeros(id, entries);
      for (const Rows::Entry& entry : entries) ++filled[entry.column];
    }
    for (Index column = 0; column < rows.cols(); ++column) {
      if (filled[column] < size()) shift_[column] = 0;
    }
  }

  Index size() const { return static_cast<Index>(ids_.size()); }

  /// Calls `use(column, value)` on the entries of a row, unless it is so far out that it would be
  /// the only axis.
  template <class Use>
  void visit(Index at, const Use& use) const {
    const double far = 100 * model_.reach * model_.reach;
    if (!rows_.is_sparse()) {
      RowVector row(rows_.cols());
      rows_.read(ids_[at], row.data());
      row = (row - shift_) * (1 / model_.unit);
      if (row.squaredNorm() > far) return;
      for (Index column = 0; column < row.size(); ++column) use(column, row[column]);
      return;
    }
    std::vector<Rows::Entry> entries;
    rows_.read_nonzeros(ids_[at], entries);
    double square = 0;
    for (Rows::Entry& entry : entries) {
      entry.value = (entry.value - shift_[entry.column]) / model_.unit;
      square += entry.value * entry.value;
    }
    if (square > far) return;
    for (const Rows::Entry& entry : entries) use(entry.column, entry.value);
  }

  /// The sample with its columns hashed into fewer, with random signs.
  Matrix sketch(const Context& context) const {
    std::vector<std::pair<Index, double>> hashes(rows_.cols());
    for (Index column = 0; column < rows_.cols(); ++column) {
      const std::uint64_t bits = mix_bits(column + 1);
      hashes[column] = {bits % kVeryWide, bits >> 63 ? 1 : -1};
    }
    Matrix sketch = Matrix::Zero(size(), kVeryWide);
    context.parallel_for(size(), 1, [&](Index at, Index) {
      visit(at, [&](Index column, double value) {
        sketch(at, hashes[column].first) += hashes[column].second * value;
      });
    });
    return sketch;
  }

  /// X^T `scores`.
  Matrix loadings(const Matrix& scores, const Context& context) const {
    Matrix sums = Matrix::Zero(rows_.cols(), scores.cols());
    if (rows_.is_sparse()) {
      for (Index at = 0; at < size(); ++at) {
        context.poll();
        visit(at, [&](Index column, double value) { sums.row(column) += value * scores.row(at); });
      }
      return sums;
    }
    const Index height = std::clamp<Index>(kBlockValues / rows_.cols(), 1, 128);
    Matrix block;
    for (Index first = 0; first < size(); first += height) {
      block.setZero(std::min(height, size() - first), rows_.cols());
      context.parallel_for(block.rows(), 1, [&](Index at, Index) {
        visit(first + at, [&](Index column, double value) { block(at, column) = value; });
      });
      context.parallel_for(rows_.cols(), 240, [&](Index begin, Index end) {
        multiply(block.middleCols(begin, end - begin).transpose(),
                 scores.middleRows(first, block.rows()), sums.middleRows(begin, end - begin),
                 Into::add);
      });
    }
    return sums;
  }

 private:
  static constexpr Index kBlockValues = Index{1} << 22;

  const Rows& rows_;
  RowIds ids_;
  const NndpModel& model_;
  RowVector shift_;
};

}  // namespace

Matrix sketched_axes(const Rows& rows, RowIds ids, const NndpModel& model, Index count,
                     const Context& context) {
  const WideSample sample(rows, std::move(ids), model, context);
  Matrix sketch = sample.sketch(context);
  sketch.rowwise() -= sketch.colwise().mean().eval();
  const Eigenpairs sketched = principal_axes(sketch, count, context);
  const Matrix scores =
      product(sketch, sketched.vectors, context) * sketched.values.cwiseInverse().asDiagonal();
  // The scores sum to zero, so X need not be centred.
  const Matrix loadings = sample.loadings(scores, context);
  const Eigenpairs gram = principal_axes(loadings, count, context);
  const Vector lengths = (gram.values * static_cast<double>(rows.cols())).cwiseSqrt();
  return product(loadings, Matrix(gram.vectors * lengths.cwiseInverse().asDiagonal()), context);
}

}  // namespace lowdim::nndp
