#include "loss/pair_loss.hpp"

#include "base/require.hpp"

namespace lowdim {

// Each loss, by the name that users give it. Its own file defines the function `NAME_loss`.
#define LOWDIM_PAIR_LOSSES(LOSS) \
  LOSS(stress)                   \
  LOSS(sammon)

#define LOWDIM_DECLARE_LOSS(name) std::unique_ptr<PairLoss> name##_loss(const PairLossOptions&);
LOWDIM_PAIR_LOSSES(LOWDIM_DECLARE_LOSS)

#define LOWDIM_LIST_LOSS(name) {#name, name##_loss},
constexpr std::pair<const char*, decltype(&stress_loss)> kPairLosses[] = {
    LOWDIM_PAIR_LOSSES(LOWDIM_LIST_LOSS)};

std::unique_ptr<PairLoss> make_pair_loss(const std::string& name, const PairLossOptions& options) {
  for (const auto& [known, make] : kPairLosses) {
    if (name == known) return make(options);
  }
  throw std::invalid_argument(message("There is no loss \"", name, "\"."));
}

std::vector<std::string> pair_loss_names() {
  std::vector<std::string> names;
  for (const auto& loss : kPairLosses) names.emplace_back(loss.first);
  return names;
}

}  // namespace lowdim
