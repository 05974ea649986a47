#pragma once

#include "base/adjacency.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/quads.hpp"
#include "lowdim/context.hpp"

namespace lowdim::eigs {

using kernels::kQuad;

/// Four vectors side by side. Sparse work waits for memory, so four cost little more than one.
using Quads = Eigen::Array<double, Eigen::Dynamic, kQuad, Eigen::RowMajor>;
using Quad = Eigen::Array<double, 1, kQuad>;

/// The rows that a thread takes at a time.
constexpr Index kRowChunk = 2048;

/// Writes the rows [begin, end) of matrix * x to the same rows of `out`. It takes them in turn, so
/// where `out` is `x`, a row reads the new values of those before it.
inline void multiply_rows(const Adjacency& matrix, Index begin, Index end, const Quads& x,
                          Quads& out) {
  kernels::active<kernels::QuadSteps>().multiply(
      {matrix.offsets.data(), matrix.targets.data(), matrix.values.data(), begin, end}, x.data(),
      out.data());
}

/// Replaces the rows of `vectors`, four at a time, by what `change(Quads&)` makes of them.
/// It gets `spare` further quads to work in.
template <class Change>
void change_rows(Matrix& vectors, const Change& change, const Context& context, Index spare = 0) {
  Quads x(vectors.cols() + spare, kQuad);
  for (Index first = 0; first < vectors.rows(); first += kQuad) {
    const Index last = std::min(first + kQuad, vectors.rows()) - 1;
    context.parallel_for(vectors.cols(), kRowChunk, [&](Index begin, Index end) {
      for (Index at = begin; at < end; ++at) {
        for (Index j = 0; j < kQuad; ++j) x(at, j) = vectors(std::min(first + j, last), at);
      }
    });
    change(x);
    context.parallel_for(vectors.cols(), kRowChunk, [&](Index begin, Index end) {
      for (Index row = first; row <= last; ++row) {
        for (Index at = begin; at < end; ++at) vectors(row, at) = x(at, row - first);
      }
    });
  }
}

/// The product of `matrix` with each row of `vectors`.
inline Matrix times(const Adjacency& matrix, Matrix vectors, const Context& context) {
  const auto multiply_quads = [&](Quads& x) {
    Quads out(x.rows(), kQuad);
    context.parallel_for(x.rows(), kRowChunk, [&](Index begin, Index end) {
      multiply_rows(matrix, begin, end, x, out);
    });
    x.swap(out);
  };
  change_rows(vectors, multiply_quads, context);
  return vectors;
}

}  // namespace lowdim::eigs
