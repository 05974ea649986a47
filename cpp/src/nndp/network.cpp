#include "nndp/network.hpp"

#include <algorithm>
#include <cmath>

#include "base/require.hpp"
#include "linalg/product.hpp"

namespace lowdim::nndp {
namespace {

using Weights = Eigen::Map<const MatrixF>;
using MutableWeights = Eigen::Map<MatrixF>;

/// Rows whose activity stays in the second cache level.
constexpr Index kPassChunk = 128;
/// The most partial gradients, and so the most threads, in a backward pass.
constexpr Index kPassLanes = 16;

std::vector<Index> layer_sizes(Index n_inputs, const std::vector<Index>& hidden, Index n_outputs) {
  std::vector<Index> sizes{n_inputs};
  for (const Index size : hidden) sizes.push_back(size);
  sizes.push_back(n_outputs);
  return sizes;
}

}  // namespace

Network::Network(NndpNetwork kind, std::vector<Index> sizes)
    : kind_(kind), sizes_(std::move(sizes)) {
  const auto add_matrix = [&](Index rows, Index cols) {
    require(cols > 0 && rows <= (kNndpMaxWeights - n_weights_) / cols, "A network on ", n_inputs(),
            " inputs with these hidden_layer_sizes exceeds the limit of ", kNndpMaxWeights,
            " weights; use smaller layers.");
    n_weights_ += rows * cols;
  };
  for (const Index size : sizes_) {
    require(size > 0 && size <= kNndpMaxWeights, "Each of hidden_layer_sizes, n_components and ",
            "the number of columns must be from 1 to ", kNndpMaxWeights, ", got ", size, ".");
  }
  for (Index layer = 0; layer < n_layers(); ++layer) {
    starts_.push_back(n_weights_);
    add_matrix(sizes_[layer] + 1, sizes_[layer + 1]);
  }
  starts_.push_back(n_weights_);
  if (has_linear_path()) add_matrix(n_inputs(), n_outputs());
}

Network::Network(NndpNetwork kind, Index n_inputs, const std::vector<Index>& hidden,
                 Index n_outputs)
    : Network(kind, layer_sizes(n_inputs, hidden, n_outputs)) {}

Network Network::encoder_of(const NndpModel& model) {
  return {model.network, model.basis.size() > 0 ? model.basis.cols() : model.offset.size(),
          model.hidden_layer_sizes, model.centre.size()};
}

Network Network::decoder_of(const NndpModel& model) {
  const std::vector<Index> sizes = encoder_of(model).sizes_;
  return {model.network, {sizes.rbegin(), sizes.rend()}};
}

kernels::Activation Network::activation() const {
  return kind_ == NndpNetwork::paper ? kernels::Activation::sigmoid : kernels::Activation::tanh;
}

VectorF Network::random_weights(double radius, Random& random, double sharpness) const {
  VectorF weights = VectorF::Zero(n_weights_);
  const bool paper = kind_ == NndpNetwork::paper;
  for (Index layer = 0; layer < n_layers(); ++layer) {
    const Index inputs = sizes_[layer];
    const Index outputs = sizes_[layer + 1];
    // Each unit starts with sums of a size at which its activation begins to bend. The fast
    // network's last layer starts small, so that the linear path decides the first map.
    double deviation =
        layer == 0 ? (paper ? 1 : 1.5) / radius : (paper ? 2 : 1) / std::sqrt(inputs);
    if (!is_activated(layer)) deviation *= 0.05;
    MutableWeights matrix(weights.data() + starts_[layer], inputs + 1, outputs);
    matrix.topRows(inputs) =
        (std::sqrt(3) * deviation * random.matrix(inputs, outputs)).cast<float>();
    if (layer + 1 < n_layers()) matrix.row(inputs) = random.matrix(1, outputs).cast<float>();
    if (layer == 0 && n_layers() > 1) matrix *= static_cast<float>(sharpness);
    matrix.row(inputs) -= input_shift(kind_) * matrix.topRows(inputs).colwise().sum();
  }
  return weights;
}

Eigen::Map<MatrixF> Network::linear_path(float* weights) const {
  return {weights + starts_.back(), n_inputs(), n_outputs()};
}

const MatrixF& Network::forward(const float* weights, const RowsF& inputs,
                                Activity& activity) const {
  activity.values.resize(n_layers());
  activity.deltas.resize(n_layers());
  for (Index layer = 0; layer < n_layers(); ++layer) {
    const Index width = sizes_[layer];
    const Weights matrix(weights + starts_[layer], width + 1, sizes_[layer + 1]);
    MatrixF& values = activity.values[layer];
    values.resize(inputs.rows(), matrix.cols());
    kernels::active<kernels::Neural>().fill_rows(values.data(), values.rows(), values.cols(),
                                                 matrix.row(width).data());
    const RowsF below = layer == 0 ? inputs : RowsF(activity.values[layer - 1]);
    multiply(below, matrix.topRows(width), values, Into::add);
    if (is_activated(layer)) {
      kernels::active<kernels::Neural>().activate(activation(), values.data(), values.size());
    }
  }
  if (has_linear_path()) {
    const Weights path(weights + starts_.back(), n_inputs(), n_outputs());
    multiply(inputs, path, activity.values.back(), Into::add);
  }
  return activity.values.back();
}

void Network::backward(const float* weights, const RowsF& inputs, Activity& activity,
                       float* gradient, float* input_gradient) const {
  MutableWeights input_deltas(input_gradient, input_gradient ? inputs.rows() : 0, n_inputs());
  for (Index layer = n_layers() - 1; layer >= 0; --layer) {
    const Index width = sizes_[layer];
    MatrixF& deltas = activity.deltas[layer];
    if (is_activated(layer)) {
      kernels::active<kernels::Neural>().apply_slopes(activation(), activity.values[layer].data(),
                                                      deltas.data(), deltas.size());
    }
    const RowsF below = layer == 0 ? inputs : RowsF(activity.values[layer - 1]);
    MutableWeights sums(gradient + starts_[layer], width + 1, deltas.cols());
    multiply(below.transpose(), deltas, sums.topRows(width), Into::add);
    kernels::active<kernels::Neural>().add_rows(deltas.data(), deltas.rows(), deltas.cols(),
                                                sums.row(width).data());

    const Weights matrix(weights + starts_[layer], width, deltas.cols());
    if (layer > 0) {
      activity.deltas[layer - 1].resize(deltas.rows(), width);
      multiply(deltas, matrix.transpose(), activity.deltas[layer - 1]);
    } else if (input_gradient) {
      multiply(deltas, matrix.transpose(), input_deltas);
    }
  }
  if (!has_linear_path()) return;
  const Weights path(weights + starts_.back(), n_inputs(), n_outputs());
  multiply(inputs.transpose(), activity.deltas.back(), linear_path(gradient), Into::add);
  if (input_gradient) multiply(activity.deltas.back(), path.transpose(), input_deltas, Into::add);
}

const MatrixF& Pass::forward(const float* weights, const MatrixF& inputs, const Context& context) {
  chunks_.resize((inputs.rows() + kPassChunk - 1) / kPassChunk);
  outputs_.resize(inputs.rows(), network_.n_outputs());
  context.parallel_for(inputs.rows(), kPassChunk, [&](Index begin, Index end) {
    outputs_.middleRows(begin, end - begin) = network_.forward(
        weights, inputs.middleRows(begin, end - begin), chunks_[begin / kPassChunk]);
  });
  return outputs_;
}

void Pass::backward(const float* weights, const MatrixF& inputs, const MatrixF& output_gradient,
                    float* gradient, MatrixF* input_gradient, const Context& context) {
  const auto n_chunks = static_cast<Index>(chunks_.size());
  const Index n_lanes = std::min(n_chunks, kPassLanes);
  partial_gradients_.resize(n_lanes - 1, network_.n_weights());
  if (input_gradient) input_gradient->resize(inputs.rows(), inputs.cols());
  context.parallel_for(n_lanes, 1, [&](Index lane, Index) {
    float* sum = lane == 0 ? gradient : partial_gradients_.row(lane - 1).data();
    std::fill_n(sum, network_.n_weights(), 0.0f);
    // One set of deltas serves all the lane's chunks, and stays in cache.
    std::vector<MatrixF>& deltas = chunks_[lane].deltas;
    for (Index chunk = lane; chunk < n_chunks; chunk += n_lanes) {
      context.poll();
      const Index begin = chunk * kPassChunk;
      const Index count = std::min(kPassChunk, inputs.rows() - begin);
      deltas.back() = output_gradient.middleRows(begin, count);
      deltas.swap(chunks_[chunk].deltas);
      network_.backward(weights, inputs.middleRows(begin, count), chunks_[chunk], sum,
                        input_gradient ? input_gradient->row(begin).data() : nullptr);
      deltas.swap(chunks_[chunk].deltas);
    }
  });
  Eigen::Map<Eigen::RowVectorXf> total(gradient, network_.n_weights());
  for (Index lane = 1; lane < n_lanes; ++lane) total += partial_gradients_.row(lane - 1);
}

}  // namespace lowdim::nndp
