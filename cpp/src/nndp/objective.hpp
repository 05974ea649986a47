#pragma once

#include "nndp/examples.hpp"
#include "nndp/network.hpp"

namespace lowdim::nndp {

/// A loss as a function of the weights of a network, on some examples.
class Objective {
 public:
  explicit Objective(double radius) : radius_(radius) {}
  virtual ~Objective() = default;
  Objective(const Objective&) = delete;
  Objective& operator=(const Objective&) = delete;

  /// How far the values that the errors are measured in lie from their centre.
  double radius() const { return radius_; }

  /// The same objective without examples, for other examples or another thread.
  virtual std::unique_ptr<Objective> fresh() const = 0;

  /// The examples must stay as they are until the next call.
  virtual void set_examples(const Examples& examples) = 0;

  /// How many of the leading weights the loss depends on.
  virtual Index n_weights(double alpha) const = 0;

  /// A mean of squared errors. The gradient has `n_weights(alpha)` entries.
  virtual Loss evaluate(const VectorF& weights, double alpha, VectorF& gradient,
                        const Context& context) = 0;

 private:
  double radius_;
};

/// The two networks of a model, and the scale of what they read.
struct Autoencoder {
  Network encoder;
  Network decoder;
  /// How far the inputs lie from their centre, and where that is.
  double radius = 1;
  float centre = 0;
  /// Turns distances at the neck into distances between inputs: sqrt(n / m) in eq. 7.
  float gain = 1;
};

/// The `gain` of a model.
float neck_gain(const NndpModel& model);

/// For data of which `examples` are part.
Autoencoder autoencoder_of(const NndpModel& model, const Examples& examples);

/// Eq. 5 for data of `population` rows, with the pair loss of that name as E2. The weights are the
/// encoder's, then the decoder's.
std::unique_ptr<Objective> nndp_objective(const Autoencoder& networks, const std::string& loss,
                                          double population, double cache_size);

/// The error of a network against the examples' `Outputs`. It has no use for alpha.
std::unique_ptr<Objective> regression_objective(const Network& network, double radius);

/// The root mean square distance of rows from (centre, ..., centre).
double radius_about(const MatrixF& rows, float centre);

}  // namespace lowdim::nndp
