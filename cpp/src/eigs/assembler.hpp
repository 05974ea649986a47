#pragma once

#include <memory>

#include "base/aligned_array.hpp"
#include "eigs/elimination.hpp"

namespace lowdim::eigs {

/// The dense matrix of a front. A symmetric one holds its upper triangle.
struct DenseFront {
  AlignedArray<double> values;
  Index capacity = 0;

  Eigen::Map<Matrix> as_matrix(const Front& front) const {
    return {values.get(), front.height(), front.height()};
  }
};

/// Puts fronts together. Each thread needs its own.
class Assembler {
 public:
  /// `columns` is the transpose of `matrix`, or null if that is symmetric.
  Assembler(const Adjacency& matrix, const Adjacency* columns, const Context& context);

  /// Lists the rows of a front, and sums its entries of the matrix and what is left of its
  /// children, whose places in `dense` are emptied.
  void assemble(Index id, std::vector<Front>& fronts, std::vector<DenseFront>& dense);

 private:
  void list_rows(Front& front, const std::vector<Front>& fronts);
  DenseFront cleared(Index height);
  void add_entries(const Front& front, Eigen::Map<Matrix> dense) const;
  void add_remainder(const Front& child, const DenseFront& remainder, Eigen::Map<Matrix> dense);

  const Adjacency& matrix_;
  const Adjacency* columns_;
  const Context& context_;
  RowIds places_;  // Of each row in the last front that held it.
  RowIds scratch_;
  std::vector<DenseFront> spare_;  // The most recently used last.
};

}  // namespace lowdim::eigs
