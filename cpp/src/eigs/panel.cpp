#include "eigs/panel.hpp"

#include <cmath>

#include "kernels/dispatch.hpp"

namespace lowdim::eigs {
namespace {

using Dense = Eigen::Map<Matrix>;

// Pivots are sought within the panel only. Where that would let entries grow by more than this, the
// pivots are raised instead (Li and Demmel 1998). The matrix is taken to have entries near 1.
constexpr double kMostGrowth = 1e8;

void cholesky(Dense block, double least_pivot) {
  const Index size = block.rows();
  for (Index k = 0; k < size; ++k) {
    const double scale = block(k, k) = 1 / std::sqrt(std::max(block(k, k), least_pivot));
    for (Index j = k + 1; j < size; ++j) block(k, j) *= scale;
    for (Index i = k + 1; i < size; ++i) {
      const double factor = block(k, i);
      for (Index j = i; j < size; ++j) block(i, j) -= factor * block(k, j);
    }
  }
}

void pivoted_lu(Dense block, RowId* swaps, double least_pivot) {
  const Index size = block.rows();
  for (Index k = 0; k < size; ++k) {
    Index best = k;
    for (Index i = k + 1; i < size; ++i) {
      if (std::abs(block(i, k)) > 2 * std::abs(block(best, k))) best = i;
    }
    swaps[k] = static_cast<RowId>(best);
    if (best != k) block.row(k).swap(block.row(best));
    const double pivot = block(k, k);
    const double scale = block(k, k) =
        1 / std::copysign(std::max(std::abs(pivot), least_pivot), pivot);
    for (Index i = k + 1; i < size; ++i) {
      const double factor = block(i, k) *= scale;
      for (Index j = k + 1; j < size; ++j) block(i, j) -= factor * block(k, j);
    }
  }
}

/// Calls `body(begin, end)` on chunks of [0, count), without the pool's overhead if there is one.
template <class Body>
void in_chunks(Index count, Index chunk, const Context& context, const Body& body) {
  if (count <= chunk) {
    body(0, count);
  } else {
    context.parallel_for(count, chunk, body);
  }
}

void fill(const Panel& panel, const Eigen::Ref<Matrix>& front, double least_pivot,
          const Context& context) {
  const Index size = panel.size;
  Dense block(panel.values, size, size);
  Dense upper(panel.upper(), size, panel.border);
  Dense lower(panel.lower(), size, panel.border);
  block = front.topLeftCorner(size, size);
  if (panel.symmetric) {
    cholesky(block, least_pivot);
  } else {
    pivoted_lu(block, panel.swaps, least_pivot);
  }
  const auto solve = kernels::active<kernels::FrontSteps>().solve_rows;
  in_chunks(panel.border, 144, context, [&](Index begin, Index end) {
    const Index cols = end - begin;
    auto part = upper.middleCols(begin, cols);
    part = front.block(0, size + begin, size, cols);
    if (!panel.symmetric) {
      for (Index k = 0; k < size; ++k) {
        if (panel.swaps[k] != k) part.row(k).swap(part.row(panel.swaps[k]));
      }
      solve({panel.values, size, 1}, size, true, part.data(), panel.border, cols);
      lower.middleCols(begin, cols) = front.block(size + begin, 0, cols, size).transpose();
    }
    solve({panel.values, 1, size}, size, false, lower.data() + begin, panel.border, cols);
  });
}

double largest(const double* values, Index count) {
  return count == 0 ? 0 : Eigen::Map<const Vector>(values, count).cwiseAbs().maxCoeff();
}

}  // namespace

bool Panel::factor(Eigen::Ref<Matrix> front, double least_pivot, const Context& context) const {
  fill(*this, front, least_pivot, context);
  const bool raised =
      !symmetric && largest(lower(), size * border) * largest(upper(), size * border) > kMostGrowth;
  if (raised) fill(*this, front, 1 / kMostGrowth, context);

  if (border == 0) return raised;
  const auto update = kernels::active<kernels::FrontSteps>().update;
  in_chunks(border, kernels::kUpdateRows, context, [&](Index begin, Index end) {
    update({lower(), upper(), size, border, &front(size, size), front.rowStride(), begin, end,
            symmetric});
  });
  return raised;
}

void Panel::forward(bool transposed, Index first, const RowId* slots, Quads& x) const {
  const auto& kernel = kernels::active<kernels::QuadSteps>();
  double* own = &x(first, 0);
  if (symmetric || transposed) {
    kernel.solve({values, 1, size}, size, false, own, kQuad);
    kernel.scatter(upper(), size, border, own, slots, x.data());
  } else {
    for (Index k = 0; k < size; ++k) {
      if (swaps[k] != k) x.row(first + k).swap(x.row(first + swaps[k]));
    }
    kernel.solve({values, size, 1}, size, true, own, kQuad);
    kernel.scatter(lower(), size, border, own, slots, x.data());
  }
}

void Panel::backward(bool transposed, Index first, const RowId* slots, Quads& x) const {
  const auto& kernel = kernels::active<kernels::QuadSteps>();
  // An upper triangle is a lower one when read from its last entry.
  const double* corner = values + size * size - 1;
  double* last = &x(first + size - 1, 0);
  if (symmetric || !transposed) {
    kernel.gather(upper(), size, border, &x(first, 0), slots, x.data());
    kernel.solve({corner, -size, -1}, size, false, last, -kQuad);
  } else {
    kernel.gather(lower(), size, border, &x(first, 0), slots, x.data());
    kernel.solve({corner, -1, -size}, size, true, last, -kQuad);
    for (Index k = size - 1; k >= 0; --k) {
      if (swaps[k] != k) x.row(first + k).swap(x.row(first + swaps[k]));
    }
  }
}

}  // namespace lowdim::eigs
