#pragma once

#include "loss/pair_loss.hpp"

namespace lowdim {

/// Sammon's weights stop growing at this share of a typical distance.
constexpr double kSammonFloor = 1e-3;

}  // namespace lowdim
