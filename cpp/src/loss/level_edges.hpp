#pragma once

#include "kernels/levels.hpp"
#include "lowdim/types.hpp"

namespace lowdim {

/// The levels into which dissimilarities are put. Level 0 is for unknown ones.
struct LevelEdges {
  /// Where each level begins, rising; then infinities, up to a power of two.
  std::vector<double> edges;
  /// The dissimilarity that each level stands for.
  std::vector<double> values;
  /// A level of several bins is a weak tie.
  std::vector<kernels::LevelBins> bins;
  /// The levels that the sample had members of.
  Index n_sampled = 0;

  /// From a sample of the known dissimilarities, or all of them.
  explicit LevelEdges(std::vector<double> sample);

  Index size() const { return static_cast<Index>(bins.size()); }
  Index n_bins() const { return bins.back().first + bins.back().count; }

  /// Writes the level of each of `count` dissimilarities, which are at most `kPairTile`.
  void find(const double* dissimilarities, Index count, std::uint16_t* levels) const;
};

}  // namespace lowdim
