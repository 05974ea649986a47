#include "distance/distances.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "distance/table.hpp"
#include "kernels/pairs.hpp"
#include "linalg/product.hpp"

namespace lowdim {
namespace {

using Entries = std::vector<Rows::Entry>;

/// Narrower sparse rows are faster as dense blocks.
constexpr Index kWideSparse = 1024;

double squared_difference(const Entries& a, const Entries& b) {
  double sum = 0;
  for (auto x = a.begin(), y = b.begin(); x != a.end() || y != b.end();) {
    const bool take_x = y == b.end() || (x != a.end() && x->column <= y->column);
    const bool take_y = x == a.end() || (y != b.end() && y->column <= x->column);
    const double difference = (take_x ? (x++)->value : 0) - (take_y ? (y++)->value : 0);
    sum += difference * difference;
  }
  return sum;
}

}  // namespace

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

Distances::Distances(const Rows& rows, bool precomputed, const RowIds& ids, const Context& context)
    : rows_(rows),
      kind_(precomputed                                     ? Kind::table
            : rows.is_sparse() && rows.cols() > kWideSparse ? Kind::sparse
                                                            : Kind::dense) {
  if (kind_ == Kind::dense) centre_ = central_point(rows, ids);
  const auto count = static_cast<Index>(ids.size());
  Vector largest(count / block_rows() + 1);
  largest.setZero();
  context.parallel_for(count, block_rows(), [&](Index begin, Index end) {
    largest[begin / block_rows()] = largest_value(ids, begin, end);
  });
  const double spread = largest.maxCoeff();
  require(std::isfinite(spread), "Rows differ by more than float64 can hold; scale them down.");
  // The largest value goes to 2^400, which leaves room for sums above and for small detail below.
  if (spread > 0) factor_ = std::ldexp(1.0, std::min(1000, 400 - std::ilogb(spread)));
}

double Distances::largest_value(const RowIds& ids, Index begin, Index end) const {
  double largest = 0;
  Entries entries;
  RowVector row(kind_ == Kind::sparse ? 0 : rows_.cols());
  for (Index at = begin; at < end; ++at) {
    if (kind_ == Kind::sparse) {
      rows_.read_nonzeros(ids[at], entries);
      for (const Rows::Entry& entry : entries) largest = std::max(largest, std::abs(entry.value));
      continue;
    }
    rows_.read(ids[at], row.data());
    if (kind_ == Kind::dense) {
      largest = std::max(largest, (row - centre_).cwiseAbs().maxCoeff());
    } else {
      for (const double value : row) largest = value > largest ? value : largest;  // Skips NaN.
    }
  }
  return largest;
}

Distances::Block Distances::block(const RowIds& ids, Index begin, Index end) const {
  Block block;
  block.ids.assign(ids.begin() + begin, ids.begin() + end);
  if (kind_ == Kind::dense) {
    block.values = rows_.gather(block.ids);
    block.values = (block.values.rowwise() - centre_) * factor_;
    block.squares = block.values.rowwise().squaredNorm();
  } else if (kind_ == Kind::sparse) {
    block.entries.resize(end - begin);
    block.squares.setZero(end - begin);
    for (Index at = 0; at < end - begin; ++at) {
      rows_.read_nonzeros(block.ids[at], block.entries[at]);
      for (Rows::Entry& entry : block.entries[at]) {
        entry.value *= factor_;
        block.squares[at] += entry.value * entry.value;
      }
    }
  }
  return block;
}

Matrix Distances::between(const Block& a, const Block& b) const {
  if (kind_ == Kind::sparse) return between_sparse(a, b);
  Matrix tile(a.ids.size(), b.ids.size());
  if (kind_ == Kind::table) {
    const Table table(rows_);
    for (Index i = 0; i < tile.rows(); ++i) {
      for (Index j = 0; j < tile.cols(); ++j) tile(i, j) = table(a.ids[i], b.ids[j]) * factor_;
    }
    return tile;
  }
  multiply(a.values, b.values.transpose(), tile);
  kernels::active<kernels::Pairs>().double_distances(
      {{tile.rows(), a.values.data(), a.squares.data(), nullptr},
       {tile.cols(), b.values.data(), b.squares.data(), nullptr},
       rows_.cols(),
       tile.data(),
       tile.cols(),
       false});
  return tile;
}

Matrix Distances::between_sparse(const Block& a, const Block& b) const {
  Matrix tile(a.ids.size(), b.ids.size());
  Vector row = Vector::Zero(rows_.cols());
  for (Index i = 0; i < tile.rows(); ++i) {
    for (const Rows::Entry& entry : a.entries[i]) row[entry.column] = entry.value;
    for (Index j = 0; j < tile.cols(); ++j) {
      double inner = 0;
      for (const Rows::Entry& entry : b.entries[j]) inner += row[entry.column] * entry.value;
      const double squares = a.squares[i] + b.squares[j];
      const double square = squares - 2 * inner;
      const bool lost_digits = square < 1e-5 * squares;
      tile(i, j) = std::sqrt(lost_digits ? squared_difference(a.entries[i], b.entries[j]) : square);
    }
    for (const Rows::Entry& entry : a.entries[i]) row[entry.column] = 0;
  }
  return tile;
}

}  // namespace lowdim
