#include "nndp/start.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/large_eigen.hpp"
#include "linalg/principal_axes.hpp"
#include "linalg/product.hpp"

namespace lowdim::nndp {
namespace {

constexpr Index kStartRows = 2048;

/// Evenly spread rows.
Matrix thinned(const MatrixF& rows) {
  Matrix part(std::min(rows.rows(), kStartRows), rows.cols());
  for (Index at = 0; at < part.rows(); ++at) {
    part.row(at) = rows.row(at * rows.rows() / part.rows()).cast<double>();
  }
  return part;
}

}  // namespace

EncoderStarts::EncoderStarts(const Autoencoder& networks, const Examples& examples,
                             std::uint64_t seed, const Context& context)
    : networks_(networks), seed_(seed) {
  if (!networks.encoder.has_linear_path()) return;
  Eigenpairs principal =
      principal_axes(thinned(examples.inputs), networks.encoder.n_outputs() + 2, context);
  axes_ = std::move(principal.vectors);
  variances_ = std::move(principal.values);
}

VectorF EncoderStarts::operator()(Index start) const {
  Random random(seed_, 16 + start);
  VectorF weights = networks_.encoder.random_weights(networks_.radius, random);
  if (axes_.size() == 0) return weights;
  Matrix mixture = Matrix::Identity(axes_.cols(), networks_.encoder.n_outputs());
  if (start > 0) {
    mixture += std::min(2.0, 0.3 * static_cast<double>(start)) *
               random.matrix(mixture.rows(), mixture.cols());
    mixture.colwise().normalize();
  }
  // A projection shortens distances; this restores most of their mean square.
  const double kept = variances_.dot(mixture.rowwise().squaredNorm());
  const double stretch = std::pow(networks_.radius * networks_.radius / kept, 0.4);
  networks_.encoder.linear_path(weights.data()) = (stretch * product(axes_, mixture)).cast<float>();
  return weights;
}

VectorF regression_start(const Network& network, const MatrixF& inputs, const MatrixF& outputs,
                         Random random, const Context& context, double sharpness) {
  const float centre = network.has_linear_path() ? 0 : input_shift(NndpNetwork::paper);
  VectorF weights = network.random_weights(radius_about(inputs, centre), random, sharpness);
  if (!network.has_linear_path()) return weights;
  // (X^T X + ridge)^-1 X^T Y. The ridge leaves out directions in which the inputs barely vary.
  const Matrix x = thinned(inputs);
  const Eigenpairs gram = large_symmetric_eigen(product(x.transpose(), x, context), context);
  if (!(gram.values[0] > 0)) return weights;
  const Vector inverses = (gram.values.array() + 1e-5 * gram.values[0]).inverse();
  const Matrix scaled = gram.vectors * inverses.asDiagonal();
  network.linear_path(weights.data()) =
      product(product(scaled, gram.vectors.transpose(), context),
              product(x.transpose(), thinned(outputs), context), context)
          .cast<float>();
  return weights;
}

NndpModel resumed_model(const NndpModel& start, const NndpOptions& options) {
  check_model(start);
  require(
      start.network == options.network && start.centre.size() == options.n_components &&
          options.hidden_layer_sizes.value_or(start.hidden_layer_sizes) == start.hidden_layer_sizes,
      "n_components, network and hidden_layer_sizes must stay as they were to train a model ",
      "further; restore them, or fit anew without warm_start.");
  require(&start.metric.definition() == &options.metric.definition(),
          "The model was fitted with the metric \"", start.metric.name(),
          "\", and cannot be trained further with another.");
  return start;
}

VectorF joined(const VectorF& encoder, const VectorF& decoder) {
  VectorF weights(encoder.size() + decoder.size());
  weights << encoder, decoder;
  return weights;
}

MatrixF predict(const Network& network, const float* weights, const MatrixF& inputs,
                const Context& context) {
  MatrixF outputs(inputs.rows(), network.n_outputs());
  context.parallel_for(inputs.rows(), 132, [&](Index begin, Index end) {
    Network::Activity activity;
    outputs.middleRows(begin, end - begin) =
        network.forward(weights, inputs.middleRows(begin, end - begin), activity);
  });
  return outputs;
}

}  // namespace lowdim::nndp
