#pragma once

#include "nndp/training.hpp"

namespace lowdim::nndp {

/// Examples to regress the inputs on their necks.
Examples decoder_examples(const NndpModel& model, const Examples& examples, const Context& context);

/// The decoder gets no gradient once alpha is 0, so it is fitted last, to the finished encoder.
void fit_decoder(NndpModel& model, const Autoencoder& networks, const Examples& examples,
                 const DecoderPlan& plan, const Context& context);

}  // namespace lowdim::nndp
