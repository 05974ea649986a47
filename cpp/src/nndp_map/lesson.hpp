#pragma once

#include "nndp/examples.hpp"
#include "nndp/network.hpp"
#include "nndp_map/plan.hpp"
#include "optimize/history.hpp"

namespace lowdim::nndp_map {

/// The weights with which `encoder` gives the `places`, of spread 1, for the examples.
VectorF learn_places(const nndp::Network& encoder, const nndp::Examples& examples,
                     const MatrixF& places, const LessonPlan& plan, std::uint64_t seed,
                     History& history, const Context& context);

}  // namespace lowdim::nndp_map
