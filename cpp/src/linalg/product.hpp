#pragma once

#include <type_traits>

#include "kernels/dispatch.hpp"
#include "kernels/gemm.hpp"
#include "lowdim/context.hpp"

// Matrix products at the processor's best SIMD level. Eigen's own run at the baseline, and suit
// small matrices only. Operands are anything with direct access: matrices, maps, their blocks and
// their transposes.

namespace lowdim {

enum class Into { overwrite, add };

template <class Operand>
kernels::Strided<typename Operand::Scalar> strided(const Operand& operand) {
  return {operand.data(), operand.rowStride(), operand.colStride()};
}

/// Writes or adds a * b to `c`, which is row-major and of the right size, on this thread.
template <class A, class B, class C>
void multiply(const A& a, const B& b, C&& c, Into into = Into::overwrite) {
  using Scalar = typename A::Scalar;
  eigen_assert(a.cols() == b.rows() && c.rows() == a.rows() && c.cols() == b.cols());
  eigen_assert(c.colStride() == 1 || c.cols() <= 1);
  if (c.size() == 0) return;
  const kernels::Product<Scalar> task{a.rows(),   b.cols(), a.cols(),      strided(a),
                                      strided(b), c.data(), c.rowStride(), into == Into::add};
  if constexpr (std::is_same_v<Scalar, float>) {
    kernels::active<kernels::Gemm>().floats(task);
  } else {
    kernels::active<kernels::Gemm>().doubles(task);
  }
}

/// a * b on this thread.
template <class A, class B>
RowMajor<typename A::Scalar> product(const A& a, const B& b) {
  RowMajor<typename A::Scalar> c(a.rows(), b.cols());
  multiply(a, b, c);
  return c;
}

/// a * b, with the rows of `a` shared among the threads.
template <class A, class B>
RowMajor<typename A::Scalar> product(const A& a, const B& b, const Context& context) {
  RowMajor<typename A::Scalar> c(a.rows(), b.cols());
  context.parallel_for(a.rows(), 120, [&](Index begin, Index end) {
    multiply(a.middleRows(begin, end - begin), b, c.middleRows(begin, end - begin));
  });
  return c;
}

}  // namespace lowdim
