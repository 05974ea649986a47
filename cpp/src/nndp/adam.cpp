#include "nndp/adam.hpp"

#include <algorithm>
#include <cmath>

#include "base/row_ids.hpp"
#include "kernels/dispatch.hpp"

namespace lowdim::nndp {
namespace {

/// A row's pairs in a group of this size cost about a third of its way through the network.
constexpr Index kGroupRows = 128;
constexpr Index kMostGroups = 16;
constexpr float kMeanDecay = 0.9f;
constexpr float kSquareDecay = 0.99f;

}  // namespace

Adam::Adam(const Goal& goal, const Supply& supply, Index batch_size, Random random)
    : supply_(supply),
      pool_(&supply.examples),
      random_(random),
      order_(all_rows(pool_->size())),
      batch_size_(std::min(batch_size, pool_->size())) {
  const Index n_groups = std::min(kMostGroups, (batch_size_ + kGroupRows - 1) / kGroupRows);
  groups_.reserve(n_groups);
  for (Index group = 0; group < n_groups; ++group) groups_.emplace_back(goal);
  random_.shuffle(order_);
}

const RowId* Adam::next_batch() {
  if (used_ + batch_size_ > pool_->size()) {
    if (supply_.draw) {
      drawn_ = supply_.draw(Random(random_.bits()));
      pool_ = &drawn_;
    }
    random_.shuffle(order_);
    used_ = 0;
  }
  used_ += batch_size_;
  return order_.data() + used_ - batch_size_;
}

Loss Adam::step(VectorF& weights, double alpha, double rate, const Context& context) {
  const RowId* batch = next_batch();
  const auto n_groups = static_cast<Index>(groups_.size());
  context.parallel_for(n_groups, 1, [&](Index at, Index) {
    Group& group = groups_[at];
    const Index begin = batch_size_ * at / n_groups;
    group.examples.gather(*pool_, batch + begin, batch_size_ * (at + 1) / n_groups - begin);
    group.objective.set_examples(group.examples);
    group.loss = group.objective.evaluate(weights, alpha, group.gradient, context);
  });

  if (moments.size() == 0) moments.setZero(2, weights.size());
  const auto steps = static_cast<double>(++n_steps);
  rate *= std::sqrt(1 - std::pow(kSquareDecay, steps)) / (1 - std::pow(kMeanDecay, steps));
  VectorF& sum = groups_[0].gradient;
  context.parallel_for(sum.size(), 4096, [&](Index begin, Index end) {
    auto gradient = sum.segment(begin, end - begin);
    for (Index at = 1; at < n_groups; ++at) {
      gradient += groups_[at].gradient.segment(begin, end - begin);
    }
    gradient *= 1.0f / static_cast<float>(n_groups);
    kernels::active<kernels::Neural>().adam({end - begin, &weights[begin], gradient.data(),
                                             &moments(0, begin), &moments(1, begin), kMeanDecay,
                                             kSquareDecay, static_cast<float>(rate)});
  });

  Loss loss;
  for (const Group& group : groups_) {
    loss.value += group.loss.value / static_cast<double>(n_groups);
    loss.collapsed += group.loss.collapsed / static_cast<double>(n_groups);
  }
  return loss;
}

}  // namespace lowdim::nndp
