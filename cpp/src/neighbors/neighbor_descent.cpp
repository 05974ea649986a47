#include "neighbors/neighbor_descent.hpp"

#include <algorithm>
#include <thread>

#include "distance/source.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/search.hpp"

namespace lowdim {

using kernels::kGramStep;

NeighborDescent::NeighborDescent(const MatrixF& points, const RowMajor<RowId>& lists, RowIds order,
                                 const Context& context)
    : points_(points.rows(), (points.cols() + kGramStep - 1) / kGramStep * kGramStep),
      squares_(points.rows()),
      order_(std::move(order)),
      length_(lists.cols()),
      lists_(points.rows()),
      worst_(points.rows()) {
  context.parallel_for(points.rows(), 256, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      points_.row(row).tail(kGramStep).setZero();
      points_.row(row).head(points.cols()) = points.row(row);
      squares_[row] = points.row(row).squaredNorm();
    }
  });
  context.parallel_for(points.rows(), 256, [&](Index begin, Index end) {
    std::vector<float> keys;
    for (const RowId point : part_of(order_, begin, end)) {
      RowIds ids{point};
      ids.insert(ids.end(), lists.row(point).begin(), lists.row(point).end());
      measure(ids, 1, keys);
      List& list = lists_[point];
      list.ids.fill(-1);
      list.keys.fill(std::numeric_limits<float>::infinity());
      for (Index at = 1; at <= length_; ++at) list.offer(keys[at], ids[at], length_);
      worst_[point] = list.keys[length_ - 1];
    }
  });
}

void NeighborDescent::measure(const RowIds& ids, Index n_rows, std::vector<float>& keys) const {
  const auto count = static_cast<Index>(ids.size());
  keys.resize(n_rows * count);
  kernels::active<kernels::Search>().gram(
      {points_.data(), points_.cols(), squares_.data(), ids.data(), n_rows, count, keys.data()});
}

void NeighborDescent::List::offer(float key, RowId id, Index length) {
  int n_equal = 0;
  for (const RowId other : ids) n_equal += int{other == id};
  if (n_equal > 0) return;
  int at = 0;
  for (const float other : keys) at += int{other < key};
  while (at < length && keys[at] == key && ids[at] < id) ++at;
  if (at >= length) return;
  std::copy_backward(&ids[at], &ids[length - 1], ids.begin() + length);
  std::copy_backward(&keys[at], &keys[length - 1], keys.begin() + length);
  ids[at] = id;
  keys[at] = key;
  const std::uint32_t before = (1u << at) - 1;
  new_bits = (new_bits & before) | (1u << at) | ((new_bits & ~before) << 1);
}

void NeighborDescent::join(const RowIds& ids, Index n_rows, const std::vector<float>& keys,
                           RowIds& chosen) {
  const auto count = static_cast<RowId>(ids.size());
  chosen.resize(count);
  for (RowId i = 0; i < count; ++i) {
    const float worst = worst_[ids[i]].load(std::memory_order_relaxed);
    Index n_chosen = 0;
    const auto choose = [&](RowId j, float key) {
      chosen[n_chosen] = j;
      n_chosen += Index{key <= worst};
    };
    for (RowId j = 0; j < std::min<Index>(i, n_rows); ++j) choose(j, keys[j * count + i]);
    for (RowId j = i + 1; j < count && i < n_rows; ++j) choose(j, keys[i * count + j]);
    if (n_chosen == 0) continue;
    List& list = lists_[ids[i]];
    while (list.is_locked.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
    for (const RowId j : part_of(chosen, 0, n_chosen)) {
      list.offer(keys[std::min(i, j) * count + std::max(i, j)], ids[j], length_);
    }
    worst_[ids[i]].store(list.keys[length_ - 1], std::memory_order_relaxed);
    list.is_locked.store(false, std::memory_order_release);
  }
}

void NeighborDescent::Circles::add(RowId point, RowId other) {
  if (sizes[point] < members.cols()) members(point, sizes[point]++) = other;
}

NeighborDescent::Circles NeighborDescent::circles(bool of_new, Index n_listed, Index size,
                                                  const Context& context) {
  const Index count = points_.rows();
  Circles out{RowMajor<RowId>(count, size), RowIds(count)};
  context.parallel_for(count, 1024, [&](Index begin, Index end) {
    for (auto point = static_cast<RowId>(begin); point < end; ++point) {
      for (Index at = 0; at < length_ && out.sizes[point] < n_listed; ++at) {
        List& list = lists_[point];
        if (((list.new_bits >> at) & 1) != std::uint32_t{of_new}) continue;
        out.add(point, list.ids[at]);
        list.new_bits &= ~(1u << at);
      }
    }
  });
  const RowIds listed = out.sizes;
  for (Index rank = 0; rank < n_listed; ++rank) {
    context.poll();
    for (RowId point = 0; point < count; ++point) {
      if (rank < listed[point]) out.add(out.members(point, rank), point);
    }
  }
  return out;
}

void NeighborDescent::run_round(const Context& context) {
  const Circles old = circles(false, 2 * length_ / 3, length_, context);
  const Circles fresh = circles(true, length_, 3 * length_ / 2, context);
  const auto body = [&](Index begin, Index end) {
    RowIds ids;
    RowIds chosen;
    std::vector<float> keys;
    const auto append = [&](const Circles& from, RowId point) {
      for (const RowId id : from.members.row(point).head(from.sizes[point])) {
        if (std::count(ids.begin(), ids.end(), id) == 0) ids.push_back(id);
      }
    };
    for (const RowId point : part_of(order_, begin, end)) {
      ids.clear();
      append(fresh, point);
      const auto n_new = static_cast<Index>(ids.size());
      append(old, point);
      for (const RowId id : ids) __builtin_prefetch(&lists_[id]);
      measure(ids, n_new, keys);
      join(ids, n_new, keys, chosen);
    }
  };
  context.parallel_for(points_.rows(), 128, body, "linking the rows");
}

RowMajor<RowId> NeighborDescent::lists() const {
  RowMajor<RowId> ids(points_.rows(), length_);
  for (Index row = 0; row < ids.rows(); ++row)
    std::copy_n(lists_[row].ids.data(), length_, &ids(row, 0));
  return ids;
}

}  // namespace lowdim
