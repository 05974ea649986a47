#pragma once

#include "nndp/training.hpp"

namespace lowdim::nndp {

/// Examples to regress the inputs on their necks.
Examples decoder_examples(const NndpModel& model, const Examples& examples, const Context& context);

/// That regression, for the goal of an encoder.
Goal decoder_goal(const Goal& goal);

/// The decoder gets no gradient once alpha is 0, so it is fitted last, to the finished encoder,
/// whose goal and plan these are.
void fit_decoder(NndpModel& model, const Goal& goal, const Examples& examples, Plan plan,
                 const Context& context);

}  // namespace lowdim::nndp
