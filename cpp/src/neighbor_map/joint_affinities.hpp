#pragma once

#include "base/adjacency.hpp"
#include "base/aligned_array.hpp"
#include "kernels/forces.hpp"

namespace lowdim::neighbor_map {

/// A graph plus its transpose, in the slices of `kernels::Attraction`. A slice holds rows of about
/// equal length, which weights of 0 make equal (Kreutzer et al. 2014).
class JointAffinities {
 public:
  /// Each list of `probabilities` sums to at most 1. The nodes are numbered anew, roughly in the
  /// order `near_order`, in which those that attract each other should be close.
  JointAffinities(Adjacency probabilities, const RowIds& near_order, const Context& context);

  /// The node that each row stands for.
  const RowIds& order() const { return order_; }
  Index size() const { return static_cast<Index>(order_.size()); }
  /// The words that the edges take, padding included.
  Index n_words() const { return offsets_.back(); }
  /// The sum of all weights.
  double total() const { return total_; }

  /// The kernels' task for the rows [begin, end).
  kernels::Attraction task(const MatrixF& map, Index begin, Index end, float* forces) const {
    return {map.data(), map.cols(), offsets_.data(), edges_.get(), target_mask_,
            begin,      end,        forces};
  }

 private:
  struct Sums;

  void cut_slices(const Sums& sums, const Context& context);
  void fill_slices(const Sums& sums, const Context& context);

  RowIds order_;
  std::vector<Index> offsets_{0};
  AlignedArray<std::uint32_t> edges_;
  std::uint32_t target_mask_ = 0xffff;
  double total_ = 0;
};

}  // namespace lowdim::neighbor_map
