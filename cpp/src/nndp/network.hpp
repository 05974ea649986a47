#pragma once

#include "base/random.hpp"
#include "kernels/neural.hpp"
#include "lowdim/nndp.hpp"
#include "optimize/loss.hpp"

namespace lowdim::nndp {

/// The shape of a feed-forward network. Its weights are a flat array, laid out as `NndpModel` says.
class Network {
 public:
  /// The values of each layer after the input, for some rows, and room for their gradients.
  struct Activity {
    std::vector<MatrixF> values;
    std::vector<MatrixF> deltas;
  };

  /// `sizes` runs from the input to the output.
  Network(NndpNetwork kind, std::vector<Index> sizes);
  Network(NndpNetwork kind, Index n_inputs, const std::vector<Index>& hidden, Index n_outputs);

  static Network encoder_of(const NndpModel& model);
  static Network decoder_of(const NndpModel& model);

  Index n_inputs() const { return sizes_.front(); }
  Index n_outputs() const { return sizes_.back(); }
  Index n_weights() const { return n_weights_; }
  bool has_linear_path() const { return kind_ == NndpNetwork::fast; }

  /// Weights for inputs that lie about `radius` from their centre, with a linear path of zeros. The
  /// first hidden units bend over 1 / `sharpness` of that radius.
  VectorF random_weights(double radius, Random& random, double sharpness = 1) const;

  /// The linear path within `weights`.
  Eigen::Map<MatrixF> linear_path(float* weights) const;

  /// The outputs, which live in `activity`.
  const MatrixF& forward(const float* weights, const RowsF& inputs, Activity& activity) const;

  /// After `forward`, and with the gradient at the outputs in `activity.deltas.back()`: adds to the
  /// gradient of the weights, and writes that of the inputs unless it is null.
  void backward(const float* weights, const RowsF& inputs, Activity& activity, float* gradient,
                float* input_gradient) const;

 private:
  Index n_layers() const { return static_cast<Index>(sizes_.size()) - 1; }
  bool is_activated(Index layer) const { return !has_linear_path() || layer + 1 < n_layers(); }
  kernels::Activation activation() const;

  NndpNetwork kind_;
  std::vector<Index> sizes_;
  std::vector<Index> starts_;  ///< Of each layer's weights, and last of the linear path.
  Index n_weights_ = 0;
};

/// What a network's inputs are shifted by, and so where their centre lies.
inline float input_shift(NndpNetwork kind) { return kind == NndpNetwork::paper ? 0.5f : 0.0f; }

/// A network run on many rows, in chunks that the threads share.
class Pass {
 public:
  explicit Pass(Network network) : network_(std::move(network)) {}

  const Network& network() const { return network_; }

  const MatrixF& forward(const float* weights, const MatrixF& inputs, const Context& context);

  /// After `forward`: writes the gradient of the weights, and that of the inputs unless it is null.
  void backward(const float* weights, const MatrixF& inputs, const MatrixF& output_gradient,
                float* gradient, MatrixF* input_gradient, const Context& context);

 private:
  Network network_;
  std::vector<Network::Activity> chunks_;
  MatrixF outputs_;
  MatrixF partial_gradients_;
};

}  // namespace lowdim::nndp
