#include "optimize/adam.hpp"

#include <cmath>

#include "kernels/dispatch.hpp"
#include "kernels/neural.hpp"

namespace lowdim {
namespace {

constexpr float kMeanDecay = 0.9f;
constexpr float kSquareDecay = 0.99f;

}  // namespace

void Adam::step(VectorF& weights, std::vector<VectorF>& gradients, double rate,
                const Context& context) {
  if (moments.size() == 0) moments.setZero(2, weights.size());
  const auto steps = static_cast<double>(++n_steps);
  rate *= std::sqrt(1 - std::pow(kSquareDecay, steps)) / (1 - std::pow(kMeanDecay, steps));
  context.parallel_for(gradients[0].size(), 4096, [&](Index begin, Index end) {
    auto gradient = gradients[0].segment(begin, end - begin);
    for (std::size_t at = 1; at < gradients.size(); ++at) {
      gradient += gradients[at].segment(begin, end - begin);
    }
    gradient *= 1.0f / static_cast<float>(gradients.size());
    kernels::active<kernels::Neural>().adam({end - begin, &weights[begin], gradient.data(),
                                             &moments(0, begin), &moments(1, begin), kMeanDecay,
                                             kSquareDecay, static_cast<float>(rate)});
  });
}

}  // namespace lowdim
