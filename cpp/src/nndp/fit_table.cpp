// The map of a table of distances, whose weights are the places themselves.

#include <algorithm>
#include <cmath>

#include "nndp/classical.hpp"
#include "nndp/lbfgs.hpp"
#include "nndp/orientation.hpp"
#include "nndp/training.hpp"
#include "quality/agreement.hpp"

namespace lowdim {
namespace nndp {
namespace {

/// Training runs in float32, which holds distances up to this many times the typical one.
constexpr double kTableRange = 1e4;

/// The selection without its few items, if any, that lie too far from most others for float32.
Selection near_items(const Table& table, const Selection& selection, double typical) {
  RowIds near;
  const Index stride = selection.size() / 64 + 1;
  for (RowId at = 0; at < selection.size(); ++at) {
    Index votes = 0;
    for (Index other = 0; other < selection.size(); other += stride) {
      const double distance = table(selection.ids[at], selection.ids[other]);
      if (distance > 0) votes += distance > kTableRange * typical ? 1 : -1;
    }
    if (votes <= 0) near.push_back(at);
  }
  const Index n_far = selection.size() - static_cast<Index>(near.size());
  return n_far <= 1 + selection.size() / 20 && near.size() > 2 ? selection.subset(near) : selection;
}

struct Extent {
  double largest = 0;
  bool has_unknown = false;
};

Extent extent_of(const Table& table, const RowIds& items, const Context& context) {
  Extent extent;
  for (auto a = items.begin(); a != items.end(); ++a) {
    context.poll();
    for (auto b = a + 1; b != items.end(); ++b) {
      const double distance = table(*a, *b);
      if (std::isnan(distance)) extent.has_unknown = true;
      if (distance > extent.largest) extent.largest = distance;
    }
  }
  require(extent.largest > 0, "All known distances are zero: all rows are equal.");
  return extent;
}

/// Lowers the stress of `places`.
Outcome relax(const Examples& examples, const NndpOptions& options, MatrixF& places,
              History& history, const Context& context) {
  PairStress pairs(options.sammon ? kSammonFloor : 0, options.cache_size);
  pairs.set_examples(examples);
  const auto count = static_cast<double>(examples.size());
  MatrixF forces;
  const auto function = [&](const VectorF& point, VectorF& gradient) {
    const kernels::StressSums sums = pairs.evaluate(
        Eigen::Map<const MatrixF>(point.data(), places.rows(), places.cols()), 1, forces, context);
    gradient = Eigen::Map<const VectorF>(forces.data(), forces.size()) / static_cast<float>(count);
    return Loss{sums.stress / count, sums.squares / count};
  };
  VectorF point = Eigen::Map<const VectorF>(places.data(), places.size());
  const Plateau plateau{options.tol.value_or(1e-6), 1e-9 * count};

  // With equal weights, half the gradient is a step of SMACOF. L-BFGS is faster, but its long steps
  // may leave the basin that SMACOF would stay in; so SMACOF goes first where it is cheap.
  if (!options.sammon && examples.weights.size() == 0) {
    const auto limit =
        std::min<Index>({300, history.max_iter() / 2, static_cast<Index>(3e7 / count / count)});
    VectorF gradient;
    for (double before = HUGE_VAL; history.size() < limit && history.may_go_on();) {
      const Loss loss = function(point, gradient);
      if (plateau.reached(before, loss.value, 1)) break;
      before = loss.value;
      point -= 0.5f * gradient;
      history.add(loss);
    }
  }
  const Outcome outcome = lbfgs(function, point, history.max_iter(), plateau, history);
  places = Eigen::Map<const MatrixF>(point.data(), places.rows(), places.cols());
  return outcome;
}

/// Classical scaling, shaken if that leads to a better minimum.
MatrixF first_places(const Examples& examples, bool has_unknown, const NndpOptions& options,
                     Index max_iter, const Context& context) {
  const MatrixF classical = classical_scaling(examples, options.n_components, has_unknown, context);
  const auto places_of = [&](Index start) -> MatrixF {
    // Even the first start moves a little, since points that coincide exert no force.
    Random random(start == 0 ? 0 : options.seed, 16 + start);
    const double shake = start == 0 ? 1e-6 : 0.15 * static_cast<double>(1 + start % 8);
    return classical + (shake * random.matrix(classical.rows(), classical.cols())).cast<float>();
  };
  const auto trial = [&](Index start) {
    MatrixF places = places_of(start);
    History history(max_iter, nullptr, context);
    return relax(examples, options, places, history, context).loss + 1e-9;
  };
  const Index n_starts = options.n_init.value_or(examples.size() <= 400 ? 8 : 1);
  return places_of(best_start(n_starts, examples.size(), trial, context));
}

}  // namespace
}  // namespace nndp

NndpTableFit fit_nndp_table(const Rows& rows, const Vector& sample_weight,
                            const NndpOptions& options, const Context& context,
                            const NndpTableModel* start) {
  using namespace nndp;
  check_options(options);
  require(options.alpha.value_or(0) == 0, "alpha weighs the rebuilding of rows, and precomputed ",
          "distances have none; leave alpha at its default.");
  require(options.solver != NndpSolver::adam,
          "Precomputed distances are fitted on all pairs; use solver=\"auto\" or \"lbfgs\".");
  check_distance_table(rows, context);
  const Table table(rows);
  const Selection weighted = weighted_rows(table.rows(), sample_weight);
  const double typical = table.typical();
  const Selection selection = near_items(table, weighted, typical);
  const Extent extent = extent_of(table, selection.ids, context);
  const double unit = std::clamp(typical, extent.largest / kTableRange, extent.largest);
  require(unit > 1e-303 && extent.largest < 1e303, "Distances of about ", unit,
          " are too near the limits of float64; scale them to between 1e-300 and 1e300.");
  Examples examples;
  examples.table = &table;
  examples.table_factor = 1 / unit;
  examples.items = selection.ids;
  examples.weights = selection.weights.cast<float>();

  const Index max_iter = options.max_iter.value_or(5000);
  MatrixF places;
  if (start) {
    require(start->places.rows() == table.rows() && start->places.cols() == options.n_components,
            "warm_start needs the same items and n_components as the last fit.");
    const Matrix former = Rows(start->places).gather(selection.ids);
    // In units of their own extent, in case the distances have changed theirs.
    places = (former / std::clamp(unit, former.cwiseAbs().maxCoeff() / kTableRange, HUGE_VAL))
                 .cast<float>();
  } else {
    places = first_places(examples, extent.has_unknown, options, max_iter, context);
  }
  History history(max_iter, "training", context, options.callback);
  const Outcome outcome = relax(examples, options, places, history, context);

  Matrix map = Matrix::Zero(table.rows(), options.n_components);
  NndpTableModel model{{}, Vector::Zero(table.rows()), options.sammon ? kSammonFloor * unit : 0};
  for (Index at = 0; at < selection.size(); ++at) {
    map.row(selection.ids[at]) = places.row(at).cast<double>();
    model.weights[selection.ids[at]] = selection.weights.size() > 0 ? selection.weights[at] : 1;
  }
  const Vector keys = Random(0).matrix(selection.size(), 1);
  const Orientation orientation = orient(map, selection, selection, keys, context);
  model.places = (map.rowwise() - orientation.centre).lazyProduct(orientation.rotation) * unit;

  // Items that took no part are placed as new ones are.
  RowIds left_out;
  for (RowId item = 0; item < table.rows(); ++item) {
    if (model.weights[item] == 0) left_out.push_back(item);
  }
  if (!left_out.empty()) {
    const Matrix late = place_items(model, rows.gather(left_out), context).places;
    for (Index at = 0; at < late.rows(); ++at) model.places.row(left_out[at]) = late.row(at);
  }

  MetricOptions exact;
  exact.precomputed = true;
  const double error =
      measure_agreement(rows, model.places, weighted.ids, weighted.weights, exact, context).error;
  NndpResult result{model.places, error, history.losses(),
                    outcome.converged || history.was_stopped(), NndpSolver::lbfgs};
  return {std::move(model), std::move(result)};
}

}  // namespace lowdim
