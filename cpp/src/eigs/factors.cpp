#include "eigs/factors.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

namespace lowdim::eigs {

Factors::Factors(const Adjacency& matrix, const Vector& added, bool symmetric, double least_pivot,
                 const Elimination& elimination, const Context& context)
    : symmetric_(symmetric), n_slots_(matrix.size()), swaps_(new RowId[matrix.size()]) {
  const Adjacency columns = symmetric ? Adjacency() : transposed(matrix, context);
  fronts_ = fronts_of(elimination);
  allocate();
  schedule();

  std::vector<DenseFront> remainders(fronts_.size());
  std::atomic<bool> exact{true};
  std::atomic<Index> done{0};
  const auto factor_front = [&](Index id, Assembler& assembler) {
    assembler.assemble(id, fronts_, remainders);
    const Front& front = fronts_[id];
    const Index height = front.height();
    Eigen::Map<Matrix> dense = remainders[id].as_matrix(front);
    dense.diagonal().head(front.size) += added.segment(front.first, front.size);
    for (Index pivot = 0; pivot < front.size; pivot += kPanelSize) {
      const auto rest = dense.bottomRightCorner(height - pivot, height - pivot);
      if (panel(id, pivot).factor(rest, least_pivot, context)) exact = false;
    }
  };
  std::vector<std::unique_ptr<Assembler>> idle;
  std::mutex mutex;
  const auto take_assembler = [&] {
    const std::lock_guard<std::mutex> lock(mutex);
    if (idle.empty())
      return std::make_unique<Assembler>(matrix, symmetric ? nullptr : &columns, context);
    std::unique_ptr<Assembler> last = std::move(idle.back());
    idle.pop_back();
    return last;
  };
  for (const std::vector<Task>& wave : waves_) {
    // The threads share the tasks of a wide wave, and each front of a narrow one.
    const auto n_tasks = static_cast<Index>(wave.size());
    const Index chunk = n_tasks >= 2 * context.n_threads() ? 1 : n_tasks;
    context.parallel_for(n_tasks, chunk, [&](Index begin, Index end) {
      std::unique_ptr<Assembler> assembler = take_assembler();
      for (Index at = begin; at < end; ++at) {
        for (Index id = wave[at].begin; id < wave[at].end; ++id) factor_front(id, *assembler);
        done += starts_[wave[at].end] - starts_[wave[at].begin];
        context.report("factorisation", done, starts_.back());
      }
      const std::lock_guard<std::mutex> lock(mutex);
      idle.push_back(std::move(assembler));
    });
  }
  exact_ = exact;
  for (std::vector<Task>& wave : waves_) {
    for (Task& task : wave) redirect_to_copies(task);
    context.poll();
  }
}

Panel Factors::panel(Index id, Index first_pivot) const {
  const Front& front = fronts_[id];
  const Index height = front.height();
  const Index size = std::min(kPanelSize, front.size - first_pivot);
  const Index rest = height - first_pivot;
  const Index before =
      symmetric_ ? first_pivot * (height + rest + kPanelSize) / 2 : height * height - rest * rest;
  return {symmetric_, size, rest - size, values_.get() + starts_[id] + before,
          swaps_.get() + front.first + first_pivot};
}

void Factors::allocate() {
  starts_.assign(1, 0);
  for (const Front& front : fronts_) {
    Index end = starts_.back();
    for (Index pivot = 0; pivot < front.size; pivot += kPanelSize) {
      const Index size = std::min(kPanelSize, front.size - pivot);
      end += Panel{symmetric_, size, front.height() - pivot - size, nullptr, nullptr}.n_values();
    }
    starts_.push_back(end);
  }
  values_ = aligned_array<double>(starts_.back());
}

void Factors::schedule() {
  const auto n_fronts = static_cast<Index>(fronts_.size());
  const Index most_values = std::max<Index>(starts_.back() / 32, 20000);
  std::vector<Index> subtree_begin(n_fronts);
  std::vector<std::size_t> wave_of(n_fronts, 0);
  for (Index id = 0; id < n_fronts; ++id) {
    const RowIds& children = fronts_[id].children;
    subtree_begin[id] = children.empty() ? id : subtree_begin[children.front()];
    if (starts_[id + 1] - starts_[subtree_begin[id]] <= most_values) continue;
    for (const RowId child : children) wave_of[id] = std::max(wave_of[id], wave_of[child] + 1);
  }
  for (Index end = n_fronts; end > 0;) {
    const std::size_t wave = wave_of[end - 1];
    const Index begin = wave == 0 ? subtree_begin[end - 1] : end - 1;
    if (waves_.size() <= wave) waves_.resize(wave + 1);
    waves_[wave].push_back({begin, end, {}, 0});
    end = begin;
  }
  for (std::vector<Task>& wave : waves_) {
    std::stable_sort(wave.begin(), wave.end(), [&](const Task& a, const Task& b) {
      return starts_[a.end] - starts_[a.begin] > starts_[b.end] - starts_[b.begin];
    });
  }
}

void Factors::redirect_to_copies(Task& task) {
  const Front& root = fronts_[task.end - 1];
  task.later_rows.assign(root.rows.begin() + root.size, root.rows.end());
  task.first_copy = n_slots_;
  n_slots_ += root.height() - root.size;
  for (Index id = task.begin; id < task.end; ++id) {
    auto copy = task.later_rows.begin();
    for (RowId& row : fronts_[id].rows) {
      if (row < root.first + root.size) continue;
      copy = std::lower_bound(copy, task.later_rows.end(), row);
      row = static_cast<RowId>(task.first_copy + (copy - task.later_rows.begin()));
    }
  }
}

// Most fronts are too small for the processor to foresee their reads.
void Factors::prefetch(Index id) const {
  __builtin_prefetch(fronts_[id].rows.data());
  __builtin_prefetch(&fronts_[id].rows.back());
  const Index end = std::min(starts_[id + 1], starts_[id] + 4096);
  for (Index at = starts_[id]; at < end; at += 8) __builtin_prefetch(values_.get() + at);
}

void Factors::forward(const Task& task, bool transposed, Quads& x) const {
  x.middleRows(task.first_copy, static_cast<Index>(task.later_rows.size())).setZero();
  for (Index id = task.begin; id < task.end; ++id) {
    const Front& front = fronts_[id];
    if (id + 1 < task.end) prefetch(id + 1);
    for (Index pivot = 0; pivot < front.size; pivot += kPanelSize) {
      const Panel part = panel(id, pivot);
      part.forward(transposed, front.first + pivot, front.rows.data() + pivot + part.size, x);
    }
  }
}

void Factors::backward(const Task& task, bool transposed, Quads& x) const {
  Index copy = task.first_copy;
  for (const RowId row : task.later_rows) x.row(copy++) = x.row(row);
  for (Index id = task.end - 1; id >= task.begin; --id) {
    const Front& front = fronts_[id];
    if (id > task.begin) prefetch(id - 1);
    for (Index pivot = (front.size - 1) / kPanelSize * kPanelSize; pivot >= 0;
         pivot -= kPanelSize) {
      const Panel part = panel(id, pivot);
      part.backward(transposed, front.first + pivot, front.rows.data() + pivot + part.size, x);
    }
  }
}

void Factors::solve(Matrix& vectors, bool transposed, const Context& context) const {
  const auto solve_quads = [&](Quads& x) {
    for (const std::vector<Task>& wave : waves_) {
      context.parallel_for(static_cast<Index>(wave.size()), 1,
                           [&](Index at, Index) { forward(wave[at], transposed, x); });
      for (const Task& task : wave) {
        Index copy = task.first_copy;
        for (const RowId row : task.later_rows) x.row(row) += x.row(copy++);
      }
    }
    for (auto wave = waves_.rbegin(); wave != waves_.rend(); ++wave) {
      context.parallel_for(static_cast<Index>(wave->size()), 1,
                           [&](Index at, Index) { backward((*wave)[at], transposed, x); });
    }
  };
  change_rows(vectors, solve_quads, context, n_slots_ - vectors.cols());
}

}  // namespace lowdim::eigs
