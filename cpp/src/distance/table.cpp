#include "distance/table.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "base/magnitude.hpp"
#include "kernels/pairs.hpp"
#include "lowdim/table.hpp"

namespace lowdim {
namespace {

constexpr Index kCheckedBand = 64;

/// Whether the rows from `top` on, a band of them, equal their columns up to the diagonal, and are
/// finite and not negative.
template <class RowOf>
bool is_clean_band(const RowOf& row_of, Index top, Index bottom) {
  using Scalar = std::decay_t<decltype(*row_of(0))>;
  std::array<const Scalar*, kCheckedBand> band{};
  for (Index a = top; a < bottom; ++a) band[a - top] = row_of(a);
  Index n_faults = 0;
  for (Index b = 0; b < bottom; ++b) {
    // The processor foresees neither the jump to the next row, nor so many streams.
    const Scalar* ahead = row_of(std::min(b + 6, bottom - 1));
    for (Index a = top; a < bottom; a += 8) {
      __builtin_prefetch(ahead + a);
      __builtin_prefetch(band[std::min(a + b % 8, bottom - 1) - top] +
                         std::min(b + 32, bottom - 1));
    }
    const Scalar* mirrored = row_of(b);
    for (Index a = top; a < bottom; ++a) {
      const Scalar value = mirrored[a];
      if (value != band[a - top][b] || value < 0 || std::isinf(value)) ++n_faults;
    }
  }
  for (Index a = top; a < bottom; ++a) n_faults += band[a - top][a] != 0 ? 1 : 0;
  return n_faults == 0;
}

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

void Table::read(Index row, Index first, double factor, Eigen::Ref<RowVector> out) const {
  const auto copy = [&](const auto* values) {
    double* to = out.data();
    for (Index j = 0; j < out.size(); ++j) {
      const double value = values[first + j] * factor;
      to[j] = value < 0 ? 0 : value;
    }
  };
  rows_.is_single_precision() ? copy(rows_.float_row(row)) : copy(rows_.double_row(row));
}

bool Table::is_contiguous() const {
  for (Index row = 1; row < rows(); ++row) {
    const bool follows = rows_.is_single_precision()
                             ? rows_.float_row(row) == rows_.float_row(row - 1) + cols()
                             : rows_.double_row(row) == rows_.double_row(row - 1) + cols();
    if (!follows) return false;
  }
  return true;
}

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
  const auto has_gap = [](RowId id, RowId next) { return next != id + 1; };
  const bool is_run = std::adjacent_find(b.ids.begin(), b.ids.end(), has_gap) == b.ids.end();
  for (Index i = 0; i < tile.rows() && tile.cols() > 0; ++i) {
    const Index row = own ? a.ids[i] : i;
    if (is_run) {
      table.read(row, b.ids[0], factor_, tile.row(i));
    } else {
      for (Index j = 0; j < tile.cols(); ++j) tile(i, j) = table(row, b.ids[j]) * factor_;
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

bool is_clean_table(const Rows& rows, const Context& context) {
  if (rows.rows() != rows.cols() || rows.rows() == 0) return false;
  if (!rows.float_row(0) && !rows.double_row(0)) return false;
  std::atomic<bool> clean = true;
  context.parallel_for(rows.rows(), kCheckedBand, [&](Index top, Index bottom) {
    const auto floats = [&](Index row) { return rows.float_row(row); };
    const auto doubles = [&](Index row) { return rows.double_row(row); };
    if (clean && !(rows.is_single_precision() ? is_clean_band(floats, top, bottom)
                                              : is_clean_band(doubles, top, bottom))) {
      clean = false;
    }
  });
  return clean;
}

void check_distance_table(const Rows& rows, const Context& context) {
  require(rows.rows() == rows.cols(), "Precomputed distances must be square or condensed, got ",
          rows.rows(), " rows and ", rows.cols(), " columns.");
  if (is_clean_table(rows, context)) return;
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
