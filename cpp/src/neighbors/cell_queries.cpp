#include "neighbors/cell_queries.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "kernels/dispatch.hpp"

namespace lowdim {

Candidates::Candidates(Index n_lists, Index length, const Context& context)
    : length_(length),
      step_(((length - 1) / kernels::kListStep + 1) * kernels::kListStep),
      entries_(aligned_array<double>(n_lists * step_)),
      worst_(n_lists, std::numeric_limits<float>::max()) {
  constexpr std::uint64_t no_point = 0x7f800000'ffffffff;
  double empty = 0;
  std::memcpy(&empty, &no_point, sizeof empty);
  context.parallel_for(n_lists * step_, 1 << 18, [&](Index begin, Index end) {
    std::fill(entries_.get() + begin, entries_.get() + end, empty);
  });
}

std::uint64_t Candidates::bits(Index list, Index rank) const {
  std::uint64_t entry = 0;
  std::memcpy(&entry, &entries_[list * step_ + rank], sizeof entry);
  return entry;
}

float Candidates::key(Index list, Index rank) const {
  const auto upper = static_cast<std::uint32_t>(bits(list, rank) >> 32);
  float value = 0;
  std::memcpy(&value, &upper, sizeof value);
  return value;
}

CellQueries::CellQueries(const CellStore& store, const MatrixF& centroids, RowId home,
                         const MatrixF& rows, const kernels::CandidateLists& lists)
    : kernels_(kernels::active<kernels::Cells>()),
      store_(store),
      centroids_(centroids),
      home_(home),
      lists_(lists),
      steps_(rows.rows() + 1, rows.cols() + kernels::kCellPanel),
      rounded_(rows.rows()) {
  for (Index row = 0; row < rows.rows(); ++row) {
    rounded_[row] =
        kernels_.rounded(&rows(row, 0), &centroids(home, 0), rows.cols(), &steps_(row, 0));
  }
}

void CellQueries::add_penalties(const Eigen::VectorXf& penalties) {
  for (Index row = 0; row < penalties.size(); ++row) rounded_[row].half_norm += penalties[row];
}

Index CellQueries::scan(RowId cell, IdRange chosen, const float* excess,
                        const kernels::Answers& answers) {
  if (chosen.size() == 0 || store_.members(cell).size() == 0) return 0;
  const kernels::CellPoints points = store_.points(cell, lists_.size);
  if (points.n_panels > most_panels_) {
    most_panels_ = 2 * points.n_panels;
    scratch_ = aligned_array<float>(kernels::kScanScratch * kernels::kCellPanel * most_panels_);
  }
  const Index width = centroids_.cols();
  const kernels::RoundedRow origin = kernels_.rounded(&centroids_(home_, 0), &centroids_(cell, 0),
                                                      width, &steps_(steps_.rows() - 1, 0));
  (kernels::has_byte_dots() ? kernels_.scan_by_dots : kernels_.scan)(
      {points, width, origin, rounded_.data(), chosen.first, excess, chosen.size(), lists_, answers,
       scratch_.get()});
  return chosen.size() * points.n_panels * kernels::kCellPanel;
}

// The first columns hold the lowest values as a rule, and a bisection on all rows at once starts
// from those.
Eigen::VectorXf lowest_of_rows(const Eigen::MatrixXf& values, Index count) {
  count = std::min(count, values.cols());
  if (count == 0) return Eigen::VectorXf::Constant(values.rows(), -HUGE_VALF);
  Eigen::ArrayXf low = values.col(0);
  Eigen::ArrayXf high = low;
  for (Index c = 1; c < count; ++c) {
    low = low.min(values.col(c).array());
    high = high.max(values.col(c).array());
  }
  Eigen::ArrayXi below(values.rows());
  for (int round = 0; round < 10; ++round) {
    const Eigen::ArrayXf middle = 0.5f * low + 0.5f * high;
    below.setZero();
    for (Index c = 0; c < values.cols(); ++c) {
      for (Index row = 0; row < below.size(); ++row)
        below[row] += int{values(row, c) <= middle[row]};
    }
    high = (below >= static_cast<int>(count)).select(middle, high);
    low = (below >= static_cast<int>(count)).select(low, middle);
  }
  return high;
}

}  // namespace lowdim
