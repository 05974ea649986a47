#pragma once

#include "neighbors/cell_store.hpp"

namespace lowdim {

/// Lists of the best points so far, as the scan keeps them. They start empty.
class Candidates {
 public:
  Candidates(Index n_lists, Index length, const Context& context = Context());

  /// Those from `first` on.
  kernels::CandidateLists lists(Index first = 0) {
    return {&entries_[first * step_], &worst_[first], length_, step_};
  }

  Index length() const { return length_; }
  /// Infinite where the list has no point, and its number is then -1.
  float key(Index list, Index rank) const;
  RowId id(Index list, Index rank) const { return static_cast<RowId>(bits(list, rank)); }

 private:
  std::uint64_t bits(Index list, Index rank) const;

  Index length_;
  Index step_;
  AlignedArray<double> entries_;
  std::vector<float> worst_;
};

/// Queries from one cell, which scan others. Each is rounded once, as seen from that cell.
class CellQueries {
 public:
  /// Query i has list i of `lists`.
  CellQueries(const CellStore& store, const MatrixF& centroids, RowId home, const MatrixF& rows,
              const kernels::CandidateLists& lists);

  /// Raises all the keys of each query.
  void add_penalties(const Eigen::VectorXf& penalties);

  /// `excess` is that of `LocalCentroids`, for each of `chosen`. Returns the pairs compared.
  Index scan(RowId cell, IdRange chosen, const float* excess, const kernels::Answers& answers = {});

 private:
  const kernels::Cells& kernels_;
  const CellStore& store_;
  const MatrixF& centroids_;
  RowId home_;
  kernels::CandidateLists lists_;
  RowMajor<std::uint8_t> steps_;  ///< The last row is for the home's centroid.
  std::vector<kernels::RoundedRow> rounded_;
  AlignedArray<float> scratch_;
  Index most_panels_ = 0;
};

/// For each row, a bound with `count` of its values at or below it, or a few more.
Eigen::VectorXf lowest_of_rows(const Eigen::MatrixXf& values, Index count);

}  // namespace lowdim
