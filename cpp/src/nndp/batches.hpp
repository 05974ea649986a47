#pragma once

#include "nndp/objective.hpp"
#include "optimize/adam.hpp"

namespace lowdim::nndp {

/// Steps of Adam on batches of examples.
///
/// A batch is split into groups, and pairs are formed within a group. Each group then goes from
/// its rows to its gradient on one thread, in that thread's cache.
class BatchTrainer {
 public:
  BatchTrainer(const Objective& objective, const ExamplePool& pool, Index batch_size, Random random,
               Adam adam = {});

  const Adam& adam() const { return adam_; }

  /// Updates the weights, and returns the loss of the batch before that.
  Loss step(VectorF& weights, double alpha, double rate, const Context& context);

 private:
  struct Group {
    Examples examples;
    std::unique_ptr<Objective> objective;
    Loss loss;
  };

  /// The next batch, among `*at_hand_`.
  const RowId* next_batch();

  Adam adam_;
  std::function<Examples(Random)> draw_;
  const Examples* at_hand_;
  Examples drawn_;
  Random random_;
  RowIds order_;
  Index used_ = 0;
  Index batch_size_;
  std::vector<Group> groups_;
  std::vector<VectorF> gradients_;
};

}  // namespace lowdim::nndp
