#include "nndp/batches.hpp"

#include <algorithm>

#include "base/row_ids.hpp"

namespace lowdim::nndp {
namespace {

/// A row's pairs in a group of this size cost about a third of its way through the network.
constexpr Index kGroupRows = 128;
constexpr Index kMostGroups = 16;

}  // namespace

BatchTrainer::BatchTrainer(const Objective& objective, const ExamplePool& pool, Index batch_size,
                           Random random, Adam adam)
    : adam_(std::move(adam)),
      draw_(pool.draw),
      at_hand_(&pool.examples),
      random_(random),
      order_(all_rows(at_hand_->size())),
      batch_size_(std::min(batch_size, at_hand_->size())),
      groups_(std::min(kMostGroups, (batch_size_ + kGroupRows - 1) / kGroupRows)),
      gradients_(groups_.size()) {
  for (Group& group : groups_) group.objective = objective.fresh();
  random_.shuffle(order_);
}

const RowId* BatchTrainer::next_batch() {
  if (used_ + batch_size_ > at_hand_->size()) {
    if (draw_) {
      drawn_ = draw_(Random(random_.bits()));
      at_hand_ = &drawn_;
    }
    random_.shuffle(order_);
    used_ = 0;
  }
  used_ += batch_size_;
  return order_.data() + used_ - batch_size_;
}

Loss BatchTrainer::step(VectorF& weights, double alpha, double rate, const Context& context) {
  const RowId* batch = next_batch();
  const auto n_groups = static_cast<Index>(groups_.size());
  context.parallel_for(n_groups, 1, [&](Index at, Index) {
    Group& group = groups_[at];
    const Index begin = batch_size_ * at / n_groups;
    group.examples.gather(*at_hand_, batch + begin, batch_size_ * (at + 1) / n_groups - begin);
    group.objective->set_examples(group.examples);
    group.loss = group.objective->evaluate(weights, alpha, gradients_[at], context);
  });
  adam_.step(weights, gradients_, rate, context);

  Loss loss;
  for (const Group& group : groups_) {
    loss.value += group.loss.value / static_cast<double>(n_groups);
    loss.collapsed += group.loss.collapsed / static_cast<double>(n_groups);
  }
  return loss;
}

}  // namespace lowdim::nndp
