#include "eigs/assembler.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/dispatch.hpp"
#include "kernels/fronts.hpp"

namespace lowdim::eigs {
namespace {

/// Arrays are kept for later fronts, which then find them in the cache: 64 MB at most.
constexpr std::size_t kMostSpares = 8;
constexpr Index kLargestSpare = 1 << 20;

}  // namespace

Assembler::Assembler(const Adjacency& matrix, const Adjacency* columns, const Context& context)
    : matrix_(matrix), columns_(columns), context_(context), places_(matrix.size()) {}

void Assembler::assemble(Index id, std::vector<Front>& fronts, std::vector<DenseFront>& dense) {
  Front& front = fronts[id];
  list_rows(front, fronts);
  dense[id] = cleared(front.height());
  add_entries(front, dense[id].as_matrix(front));
  for (const RowId child : front.children) {
    DenseFront remainder = std::move(dense[child]);
    add_remainder(fronts[child], remainder, dense[id].as_matrix(front));
    if (remainder.capacity <= kLargestSpare) spare_.push_back(std::move(remainder));
    if (spare_.size() > kMostSpares) spare_.erase(spare_.begin());
  }
}

void Assembler::list_rows(Front& front, const std::vector<Front>& fronts) {
  const RowId end = front.first + front.size;
  RowIds& rows = front.rows;
  std::iota(rows.begin(), rows.begin() + front.size, front.first);
  RowId count = front.size;
  const auto touch = [&](IdRange ids) {
    for (const RowId row : ids) {
      if (row < end || (places_[row] < count && rows[places_[row]] == row)) continue;
      rows[places_[row] = count++] = row;
    }
  };
  // Most rows come from the tallest child, and are in order already.
  const auto border = [&](RowId child) { return fronts[child].height() - fronts[child].size; };
  const auto tallest = std::max_element(front.children.begin(), front.children.end(),
                                        [&](RowId a, RowId b) { return border(a) < border(b); });
  if (tallest != front.children.end()) touch(fronts[*tallest].rows);
  const RowId sorted = count;
  for (const RowId child : front.children) {
    if (count < front.height() && child != *tallest) touch(fronts[child].rows);
  }
  for (const Adjacency* part : {&matrix_, columns_}) {
    if (part && count < front.height())
      touch({part->row(front.first).first, part->row(end - 1).last});
  }
  std::sort(rows.begin() + sorted, rows.end());
  scratch_ = rows;
  std::merge(scratch_.begin(), scratch_.begin() + sorted, scratch_.begin() + sorted, scratch_.end(),
             rows.begin());
  for (RowId at = 0; at < count; ++at) places_[rows[at]] = at;
}

DenseFront Assembler::cleared(Index height) {
  const Index size = height * height;
  const auto fits = [&](const DenseFront& spare) {
    return size <= spare.capacity && spare.capacity <= 4 * size + 4096;
  };
  DenseFront dense;
  if (const auto found = std::find_if(spare_.rbegin(), spare_.rend(), fits);
      found != spare_.rend()) {
    dense = std::move(*found);
    spare_.erase(std::next(found).base());
  } else {
    dense.capacity = size < kLargestSpare ? size + size / 4 : size;
    dense.values = aligned_array<double>(dense.capacity);
  }
  const auto clear = [&](Index begin, Index end) {
    const Index first = columns_ ? 0 : std::max<Index>(0, begin - kernels::kPanelSize);
    if (first == 0) {
      std::fill_n(&dense.values[begin * height], (end - begin) * height, 0.0);
      return;
    }
    for (Index row = begin; row < end; ++row)
      std::fill_n(&dense.values[row * height + first], height - first, 0.0);
  };
  context_.parallel_for(height, 64, std::cref(clear));
  return dense;
}

void Assembler::add_entries(const Front& front, Eigen::Map<Matrix> dense) const {
  const RowId end = front.first + front.size;
  for (RowId row = front.first; row < end; ++row) {
    // Entries that belong to earlier fronts add 0 here, as a branch could not be predicted.
    const auto add = [&](const Adjacency& part, RowId least, double* to, Index step) {
      for (Index at = part.offsets[row]; at < part.offsets[row + 1]; ++at) {
        const RowId target = part.targets[at];
        const Index is_own = target >= least;
        to[step * (is_own * places_[target] + (1 - is_own) * (row - front.first))] +=
            static_cast<double>(is_own) * part.values[at];
      }
    };
    add(matrix_, columns_ ? front.first : row, &dense(row - front.first, 0), 1);
    if (columns_) add(*columns_, end, &dense(0, row - front.first), dense.cols());
  }
}

void Assembler::add_remainder(const Front& child, const DenseFront& remainder,
                              Eigen::Map<Matrix> dense) {
  const Index count = child.height() - child.size;
  scratch_.resize(count);
  for (Index at = 0; at < count; ++at) scratch_[at] = places_[child.rows[child.size + at]];
  const auto add = kernels::active<kernels::FrontSteps>().add_to_places;
  const auto add_rows = [&](Index begin, Index end) {
    add({&remainder.as_matrix(child)(child.size, child.size), child.height(), scratch_.data(),
         count, dense.data(), dense.cols(), begin, end, !columns_});
  };
  context_.parallel_for(count, 64, std::cref(add_rows));
}

}  // namespace lowdim::eigs
