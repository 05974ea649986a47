#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "lowdim/context.hpp"
#include "lowdim/distance.hpp"
#include "lowdim/plan.hpp"

// NNDP (Garrido, Gómez and Roca 1999): a network trained to keep the distances between rows.
// Inputs must be finite. A `sample_weight` is
// empty or has one entry a row, and counts as that many copies of the row.

namespace lowdim {

enum class NndpNetwork {
  fast,   ///< A linear path that starts as PCA, beside tanh layers; linear neck and output.
  paper,  ///< Sigmoids in every layer, on inputs within [0, 1].
};

enum class NndpSolver {
  automatic,
  lbfgs,  ///< All pairs in each iteration.
  adam,   ///< The pairs within a batch of rows in each iteration.
};

/// The most weights in a network, and in the basis that wide rows are projected on.
constexpr Index kNndpMaxWeights = Index{1} << 27;
constexpr Index kNndpMaxComponents = 1024;

/// What is left unset is chosen from the data.
struct NndpOptions {
  Index n_components = 2;
  NndpNetwork network = NndpNetwork::fast;
  /// Of the encoder; the decoder mirrors it. Wider layers follow finer detail and cost more.
  std::optional<std::vector<Index>> hidden_layer_sizes;
  /// A constant share of the reconstruction error in eq. 5; 1 is NLPCA. Unset, it falls to 0.
  std::optional<double> alpha;
  NndpSolver solver = NndpSolver::automatic;
  /// Rows in a step of Adam. More give steadier and slower steps, and work for more threads.
  std::optional<Index> batch_size;
  /// The most updates of the weights.
  std::optional<Index> max_iter;
  /// Training ends when the loss falls by less than this share of itself in an iteration.
  std::optional<double> tol;
  /// Starts to choose from.
  std::optional<Index> n_init;
  /// Megabytes of distances that L-BFGS keeps. The rest are computed again in each iteration.
  double cache_size = 256;
  /// If positive, distances are paths along the graph of this many nearest neighbours.
  Index geodesic_neighbors = 0;
  std::uint64_t seed = 0;
  /// Called on the context's thread after each iteration, from 1. True ends the training.
  std::function<bool(Index iteration, double loss)> callback;
  /// The distances to keep.
  Metric metric = {};
  /// One of `nndp_losses()`. "sammon" divides each pair's error by its distance.
  std::string loss = "stress";
};

/// The names of the losses on pairs of rows.
std::vector<std::string> nndp_losses();

/// A fitted network. A row x, as `metric` views it, goes through
///   1. z = (x - offset) / unit, shortened to length `reach` if it is longer;
///   2. z basis, if there is a basis, or z + 1/2 for the paper's network;
///   3. the encoder, which gives the neck;
///   4. scale (neck - centre) rotation, lengthened by `stretch` times what step 1 took off.
struct NndpModel {
  NndpNetwork network = NndpNetwork::fast;
  RowVector offset;
  double unit = 1;
  double reach = 1;
  MatrixF basis;
  std::vector<Index> hidden_layer_sizes;
  /// Layer after layer, each a row-major matrix of (inputs + 1) x outputs that ends with the
  /// biases; then the linear path of the fast network, inputs x outputs.
  Eigen::VectorXf encoder;
  Eigen::VectorXf decoder;
  RowVector centre;
  Matrix rotation;
  double scale = 1;
  /// Adam's two running means for the encoder and then the decoder, once `update_nndp` has run.
  MatrixF moments;
  Index n_updates = 0;
  Metric metric = {};
  /// How many times longer the metric's distances are than the Euclidean ones, on average.
  double stretch = 1;
};

/// What a fit gives beside its model.
struct NndpResult {
  /// Centred, and turned to its principal axes.
  Matrix embedding;
  /// Eq. 10, from a sample if there are more than 2,048 rows.
  double distance_error = 0;
  /// After each iteration, the loss over that of a map that puts all rows on one point.
  std::vector<double> loss_curve;
  /// False if `max_iter` ended the training.
  bool converged = true;
  NndpSolver solver = NndpSolver::lbfgs;
  /// The parts of the graph behind geodesic distances. Several are laid side by side.
  Index n_parts = 1;
  PlanSummary plan = {};
};

struct NndpFit {
  NndpModel model;
  NndpResult result;
};

/// Trains a new network, or the one of `start` further.
NndpFit fit_nndp(const Rows& rows, const Vector& sample_weight, const NndpOptions& options,
                 const Context& context, const NndpModel* start = nullptr);

/// One pass of small steps over further rows. The map keeps its centre, axes and scale.
NndpFit update_nndp(const NndpModel& model, const Rows& rows, const Vector& sample_weight,
                    const NndpOptions& options, const Context& context);

/// Throws std::invalid_argument unless the parts of the model fit together.
void check_model(const NndpModel& model);

/// The place of each row, which does not depend on the other rows.
Matrix transform(const NndpModel& model, const Rows& rows, const Context& context);

/// The rows that the decoder gives for places on the map.
Matrix inverse_transform(const NndpModel& model, const Rows& places, const Context& context);

/// How far each row, as the metric views it, lies from the row that is rebuilt from its place.
Vector novelty(const NndpModel& model, const Rows& rows, const Context& context);

/// Eq. 10 for a map of `rows`, against the paths through their own graph of `n_neighbors`.
double geodesic_error(const Rows& rows, const Matrix& map, Index n_neighbors,
                      const Context& context);

/// Eq. 5 over all pairs of some rows, for a caller's own optimiser. Of the options, the loss and
/// `cache_size` count.
class NndpLoss {
 public:
  NndpLoss(const NndpModel& model, const Rows& rows, const Vector& sample_weight,
           const NndpOptions& options, const Context& context);
  ~NndpLoss();
  NndpLoss(const NndpLoss&) = delete;
  NndpLoss& operator=(const NndpLoss&) = delete;

  /// The loss and its gradient at `weights`, which are the encoder's and then the decoder's.
  std::pair<double, Eigen::VectorXf> evaluate(const Eigen::VectorXf& weights, double alpha,
                                              const Context& context);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The map of items known only by their distances. With no coordinates for a network to read, the
/// places themselves are the weights.
struct NndpTableModel {
  Matrix places;
  Vector weights;           ///< How much each item counts when another is placed.
  double sammon_floor = 0;  ///< If positive, a pair counts 1 / max(distance, sammon_floor).
};

struct NndpTableFit {
  NndpTableModel model;
  NndpResult result;
};

/// Maps a square table of distances, with NaN for unknown pairs, by L-BFGS from classical scaling
/// or from the places of `start`. The options of networks and batches do not apply.
NndpTableFit fit_nndp_table(const Rows& table, const Vector& sample_weight,
                            const NndpOptions& options, const Context& context,
                            const NndpTableModel* start = nullptr);

struct Placement {
  Matrix places;
  double distance_error = 0;  ///< Eq. 10 over the given distances.
};

/// Places new items, one a row, from their distances to the fitted ones.
Placement place_items(const NndpTableModel& model, const Rows& distances, const Context& context);

}  // namespace lowdim
