// The map of a table of distances, whose weights are the places themselves.

#include <algorithm>
#include <cmath>

#include "distance/table.hpp"
#include "layout/orientation.hpp"
#include "loss/pair_stress.hpp"
#include "mds/classical.hpp"
#include "mds/free_points.hpp"
#include "nndp/plan.hpp"
#include "nndp/selection.hpp"
#include "quality/agreement.hpp"

namespace lowdim {
namespace nndp {
namespace {

/// Training runs in float32, which holds distances up to this many times the typical one.
constexpr double kTableRange = 1e4;

/// The selection without its few items, if any, that lie too far from most others for float32.
WeightedRows near_items(const Table& table, const WeightedRows& selection, double typical) {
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

/// Lowers the loss of `places`.
Outcome relax_table(const ItemPairs& pairs, const TablePlan& plan, const NndpOptions& options,
                    MatrixF& places, History& history, const Context& context) {
  const auto loss = make_pair_loss(plan.loss, {1, 1, options.cache_size});
  loss->set_pairs(pairs);
  const Plateau plateau{plan.tol, 1e-9 * static_cast<double>(places.rows())};
  return relax(*loss, places, plan.smacof_steps, plateau, history, context);
}

/// Classical scaling, shaken if that leads to a better minimum.
MatrixF first_places(const ItemPairs& pairs, const TablePlan& plan, const NndpOptions& options,
                     const Context& context) {
  const MatrixF classical = classical_start(pairs, options.n_components, plan.n_landmarks, context);
  const auto places_of = [&](Index start) -> MatrixF {
    // Even the first start moves a little, since points that coincide exert no force.
    Random random(start == 0 ? 0 : options.seed, 16 + start);
    const double shake = start == 0 ? 1e-6 : 0.15 * static_cast<double>(1 + start % 8);
    return classical + (shake * random.matrix(classical.rows(), classical.cols())).cast<float>();
  };
  const auto trial = [&](Index start) {
    MatrixF places = places_of(start);
    History history(plan.max_iter, nullptr, context);
    return relax_table(pairs, plan, options, places, history, context).loss + 1e-9;
  };
  return places_of(best_start(plan.starts, trial, context));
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
  const WeightedRows weighted = weighted_rows(table.rows(), sample_weight);
  const double typical = table.typical();
  const WeightedRows selection = near_items(table, weighted, typical);
  const Extent extent = extent_of(table, selection.ids, context);
  const double unit = std::clamp(typical, extent.largest / kTableRange, extent.largest);
  require(unit > 1e-303 && extent.largest < 1e303, "Distances of about ", unit,
          " are too near the limits of float64; scale them to between 1e-300 and 1e300.");
  const TableDistances distances(rows);
  const VectorF weights = selection.weights.cast<float>();
  const ItemPairs pairs{&distances, &selection.ids, 1 / unit, &weights};
  const TablePlan plan =
      plan_table({selection.size(), extent.has_unknown, weights.size() > 0}, options);

  MatrixF places;
  if (start) {
    require(start->places.rows() == table.rows() && start->places.cols() == options.n_components,
            "warm_start needs the same items and n_components as the last fit.");
    const Matrix former = Rows(start->places).gather(selection.ids);
    // In units of their own extent, in case the distances have changed theirs.
    places = (former / std::clamp(unit, former.cwiseAbs().maxCoeff() / kTableRange, HUGE_VAL))
                 .cast<float>();
  } else {
    places = first_places(pairs, plan, options, context);
  }
  History history(plan.max_iter, "training", context, options.callback);
  const Outcome outcome = relax_table(pairs, plan, options, places, history, context);

  Matrix map = Matrix::Zero(table.rows(), options.n_components);
  NndpTableModel model{
      {}, Vector::Zero(table.rows()), plan.loss == "sammon" ? kSammonFloor * unit : 0};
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
  exact.metric = Metric("precomputed");
  const double error =
      measure_agreement(rows, model.places, weighted.ids, weighted.weights, exact, context).error;
  NndpResult result{
      model.places,      error, history.losses(), outcome.converged || history.was_stopped(),
      NndpSolver::lbfgs, 1,     summary(plan)};
  return {std::move(model), std::move(result)};
}

Placement place_items(const NndpTableModel& model, const Rows& distances, const Context& context) {
  auto [places, error] = place_by_stress({model.places, model.weights, model.sammon_floor},
                                         distances, nndp::kPlacement, context);
  return {std::move(places), error};
}

}  // namespace lowdim
