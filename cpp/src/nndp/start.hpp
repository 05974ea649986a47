#pragma once

#include "nndp/training.hpp"

namespace lowdim::nndp {

/// Weights for the encoder to start from. A linear path begins as PCA for start 0, and as ever more
/// random mixtures of the leading principal axes for the others.
class EncoderStarts {
 public:
  EncoderStarts(const Autoencoder& networks, const Examples& examples, std::uint64_t seed,
                const Context& context);

  VectorF operator()(Index start) const;

 private:
  const Autoencoder& networks_;
  std::uint64_t seed_;
  Matrix axes_;
  Vector variances_;
};

/// Weights to regress `outputs` on `inputs` from. A linear path begins at least squares.
VectorF regression_start(const Network& network, const MatrixF& inputs, const MatrixF& outputs,
                         Random random, const Context& context, double sharpness = 1);

/// A copy of `start`, if the options allow training it further.
NndpModel resumed_model(const NndpModel& start, const NndpOptions& options);

/// The weights of an encoder and a decoder, as one vector.
VectorF joined(const VectorF& encoder, const VectorF& decoder);

/// The outputs of a network for many rows, without the memory that training needs.
MatrixF predict(const Network& network, const float* weights, const MatrixF& inputs,
                const Context& context);

}  // namespace lowdim::nndp
