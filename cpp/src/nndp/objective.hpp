#pragma once

#include "nndp/pair_stress.hpp"

namespace lowdim::nndp {

struct Loss {
  double value = 0;      ///< What is minimised: a mean of squared errors, in the inputs' units.
  double collapsed = 0;  ///< The same for a map that puts all rows on one point.

  double relative() const { return collapsed > 0 ? value / collapsed : 0; }
};

/// Sammon's weights stop growing at this share of a typical distance.
constexpr double kSammonFloor = 1e-3;

/// What a network is trained for.
struct Goal {
  /// The encoder; or, with no `decoder`, a network to regress the examples' outputs with.
  Network network;
  std::optional<Network> decoder;
  /// How far the values that the errors are measured in lie from their centre, and where that is.
  double radius = 1;
  float centre = 0;
  /// Turns distances at the neck into distances between inputs: sqrt(n / m) in eq. 7.
  float gain = 1;
  float sammon_floor = 0;
  double cache_size = 0;
  /// E1 has p terms, and E2 has p^2 that are divided by n; this is n / p.
  double balance = 1;
};

/// The `gain` of a model's goal.
float neck_gain(const NndpModel& model);

/// Eq. 5 for a model, on data of which `examples` are part.
Goal nndp_goal(const NndpModel& model, const Examples& examples, double population,
               const NndpOptions& options);

/// The root mean square distance of rows from (centre, ..., centre).
double radius_about(const MatrixF& rows, float centre);

/// A goal's loss and gradient on some examples.
class Objective {
 public:
  explicit Objective(const Goal& goal);

  /// The examples must stay as they are until the next call.
  void set_examples(const Examples& examples);

  /// `weights` are the encoder's, then the decoder's. At an `alpha` of 0 the latter are not read,
  /// and `gradient` is shorter by them.
  Loss evaluate(const VectorF& weights, double alpha, VectorF& gradient, const Context& context);

  /// E1 and E2 as means over rows and pairs have these shares in the loss, which sum to 1.
  static double reconstruction_share(const Goal& goal, double alpha);

 private:
  /// `share` of the mean squared error, whose gradient goes to `output_gradient_`.
  Loss squared_error(const MatrixF& outputs, const MatrixF& wanted, double share);

  const Goal& goal_;
  const Examples* examples_ = nullptr;
  Pass first_;
  std::optional<Pass> decoder_;
  PairStress pairs_;
  MatrixF output_gradient_;
  MatrixF neck_gradient_;
  MatrixF decoder_neck_gradient_;
};

}  // namespace lowdim::nndp
