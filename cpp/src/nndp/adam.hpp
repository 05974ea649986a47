#pragma once

#include "nndp/history.hpp"

namespace lowdim::nndp {

/// The examples at hand and, if they are only part of the data, a way to draw others.
struct Supply {
  const Examples& examples;
  std::function<Examples(Random)> draw;
};

/// Steps of Adam on batches of examples.
///
/// A batch is split into groups, and pairs are formed within a group. Each group then goes from
/// its rows to its gradient on one thread, in that thread's cache.
class Adam {
 public:
  Adam(const Goal& goal, const Supply& supply, Index batch_size, Random random);

  /// The running means of the gradient and of its square, and the steps that they have seen.
  /// They start at zero, unless they are set before the first step.
  MatrixF moments;
  Index n_steps = 0;

  /// Updates the weights, and returns the loss of the batch before that.
  Loss step(VectorF& weights, double alpha, double rate, const Context& context);

 private:
  struct Group {
    explicit Group(const Goal& goal) : objective(goal) {}
    Examples examples;
    Objective objective;
    VectorF gradient;
    Loss loss;
  };

  /// The next batch, among `*pool_`.
  const RowId* next_batch();

  const Supply& supply_;
  const Examples* pool_;
  Examples drawn_;
  Random random_;
  RowIds order_;
  Index used_ = 0;
  Index batch_size_;
  std::vector<Group> groups_;
};

}  // namespace lowdim::nndp
