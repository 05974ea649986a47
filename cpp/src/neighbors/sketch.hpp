#pragma once

#include <atomic>

#include "lowdim/context.hpp"
#include "lowdim/rows.hpp"

namespace lowdim {

/// Rows in single precision whose distances, less a margin for rounding, are at most the true ones:
/// half the true squared distance is at least half_norms[a] + half_norms[b] - row a . row b.
struct Sketch {
  MatrixF rows;
  Eigen::VectorXf half_norms;

  void resize(Index n_rows, Index cols);
  void set_row(Index at, const Eigen::Ref<const RowVector>& values);
};

/// Rows sorted into blocks of near ones, with a coarse and perhaps a fine sketch in that order.
struct SketchedRows {
  Rows source;
  RowIds order;
  std::vector<Index> starts;  ///< Block b is [starts[b], starts[b + 1]) of `order`.
  Sketch coarse;
  Sketch fine;    ///< Empty when the rows are too narrow to need it.
  Matrix lowest;  ///< For each block, a box around the leading coarse coordinates.
  Matrix highest;

  Index n_blocks() const { return static_cast<Index>(starts.size()) - 1; }
  Index block_size(Index block) const { return starts[block + 1] - starts[block]; }
};

/// Makes sketches: the leading principal coordinates, and the length of the rest as one more.
class Sketcher {
 public:
  Sketcher(const Rows& points, double factor, const Context& context);

  SketchedRows sketch(const Rows& rows, const Context& context) const;

  /// A block's rows with all their columns.
  void complete(const SketchedRows& rows, Index block, Sketch& out) const;

  /// Whether the coarse sketch leaves directions out.
  bool is_lossy() const { return lossy_; }

 private:
  void read_centred(const Rows& rows, Index row, Eigen::Ref<RowVector> out) const;

  double factor_;
  RowVector centre_;
  Matrix axes_;
  Index n_coarse_ = 0;
  bool lossy_ = false;
};

/// The blocks with all their columns, of which those that are often wanted are kept.
class CompleteBlocks {
 public:
  CompleteBlocks(const Sketcher& sketcher, const SketchedRows& rows)
      : sketcher_(sketcher), rows_(rows), blocks_(rows.n_blocks()) {}

  /// The kept block, or `scratch`. Any thread may ask.
  const Sketch& get(Index block, Sketch& scratch);

 private:
  struct Block {
    std::atomic<Index> n_requests = 0;
    std::atomic<bool> is_kept = false;
    Sketch sketch;
  };

  const Sketcher& sketcher_;
  const SketchedRows& rows_;
  std::vector<Block> blocks_;
  std::atomic<Index> n_values_ = 0;
};

}  // namespace lowdim
