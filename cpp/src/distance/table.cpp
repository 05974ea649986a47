#include "distance/table.hpp"

#include <algorithm>
#include <cmath>

#include "base/magnitude.hpp"
#include "kernels/pairs.hpp"

namespace lowdim {
namespace {

bool is_sound(double ab, double ba, double slack) {
  if (std::isnan(ab) || std::isnan(ba)) return std::isnan(ab) && std::isnan(ba);
  return std::min(ab, ba) >= -slack && std::abs(ab - ba) <= slack + 10 * kTableRounding * ab;
}

[[noreturn]] void refuse_pair(const Table& table, Index a, Index b, double slack) {
  if (table.entry(b, a) < -slack) std::swap(a, b);
  require(!(table.entry(a, b) < -slack), "Negative values in data: the distance at (", a, ", ", b,
          ") is ", table.entry(a, b), "; mark unknown pairs with NaN.");
  throw std::invalid_argument(message(
      "Precomputed distances must be symmetric, but entries (", a, ", ", b, ") and (", b, ", ", a,
      ") are ", table.entry(a, b), " and ", table.entry(b, a), ", which differ by ",
      std::abs(table.entry(a, b) - table.entry(b, a)),
      "; average them, as by (D + D.T) / 2, or use D + D.T if only one triangle is filled."));
}

void check_diagonal(const Table& table, double slack) {
  Index wrong = 0;
  while (wrong < table.rows() && !(std::abs(table.entry(wrong, wrong)) > slack)) ++wrong;
  if (wrong == table.rows()) return;
  if (table.entry(wrong, wrong) < 0) refuse_pair(table, wrong, wrong, slack);
  bool largest_on_diagonal = true;
  for (Index col = 0; col < table.cols(); ++col) {
    if (table.entry(wrong, col) > table.entry(wrong, wrong) + slack) largest_on_diagonal = false;
  }
  throw std::invalid_argument(
      message("Precomputed distances must have a zero diagonal, but entry (", wrong, ", ", wrong,
              ") is ", table.entry(wrong, wrong), ". ",
              largest_on_diagonal
                  ? "These look like similarities; turn them into distances, as by sqrt(2 - 2 s)."
                  : "Check that rows and columns list the same items in the same order."));
}

}  // namespace

double Table::typical() const {
  std::vector<double> positive;
  for (Index stride = std::max<Index>(1, rows() / 16); positive.empty() && stride > 0;
       stride /= 2) {
    for (Index row = 0; row < rows(); row += stride) {
      for (Index col = 0; col < cols(); ++col) {
        if (entry(row, col) > 0) positive.push_back(entry(row, col));
      }
    }
  }
  if (positive.empty()) return 0;
  const auto middle = positive.begin() + static_cast<Index>(positive.size() - 1) / 2;
  std::nth_element(positive.begin(), middle, positive.end());
  return *middle;
}

TableDistances::TableDistances(const Rows& table, const RowIds& ids, const Context& context)
    : table_(table) {
  const auto largest_in = [&](Index begin, Index end) {
    double largest = 0;
    RowVector row(table.cols());
    for (Index at = begin; at < end; ++at) {
      table.read(ids[at], row.data());
      for (const double value : row) largest = value > largest ? value : largest;  // Skips NaN.
    }
    return largest;
  };
  set_factor(largest_of(static_cast<Index>(ids.size()), 192, largest_in, context));
}

DistanceSource::Block TableDistances::block_of(const Rows& others, IdRange ids) const {
  Block block = DistanceSource::block(ids);
  block.values = others.gather(block.ids);
  return block;
}

Matrix TableDistances::between(const Block& a, const Block& b) const {
  const bool own = a.values.size() == 0;
  const Table table = own ? table_ : Table(a.values);
  Matrix tile(a.ids.size(), b.ids.size());
  for (Index i = 0; i < tile.rows(); ++i) {
    for (Index j = 0; j < tile.cols(); ++j) {
      tile(i, j) = table(own ? a.ids[i] : i, b.ids[j]) * factor_;
    }
  }
  return tile;
}

void TableDistances::fill(const Targets& targets) const {
  const double factor = factor_ * targets.factor;
  for (Index i = 0; i < targets.rows.size(); ++i) {
    float* row = targets.values + i * targets.row_step;
    const Index first = targets.upper ? i + 1 : 0;
    std::fill_n(row, first, kernels::kNoTarget);
    for (Index j = first; j < targets.cols.size(); ++j) {
      const double value = table_(targets.rows[i], targets.cols[j]);
      row[j] = value >= 0 ? static_cast<float>(value * factor) : kernels::kNoTarget;
    }
  }
}

void check_distance_table(const Rows& rows, const Context& context) {
  require(rows.rows() == rows.cols(), "Precomputed distances must be square or condensed, got ",
          rows.rows(), " rows and ", rows.cols(), " columns.");
  const Table table(rows);
  const double slack = kTableRounding * table.typical();
  check_diagonal(table, slack);
  // In order and on one thread, so that the entry named is always the same. Blocks keep the
  // transposed reads in cache.
  constexpr Index block = 64;
  for (Index top = 0; top < table.rows(); top += block) {
    context.poll();
    for (Index left = top; left < table.cols(); left += block) {
      for (Index a = top; a < std::min(top + block, table.rows()); ++a) {
        for (Index b = std::max(left, a + 1); b < std::min(left + block, table.cols()); ++b) {
          if (!is_sound(table.entry(a, b), table.entry(b, a), slack)) {
            refuse_pair(table, a, b, slack);
          }
        }
      }
    }
  }
}

}  // namespace lowdim
