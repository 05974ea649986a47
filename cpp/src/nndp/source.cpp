#include "nndp/source.hpp"

#include <algorithm>

#include "base/row_ids.hpp"
#include "nndp/start.hpp"

namespace lowdim::nndp {
namespace {

/// Adam keeps at most this many values of the rows at hand.
constexpr Index kPoolValues = Index{1} << 23;
/// Up to this many values, distances can come from all columns, and not only from the basis.
constexpr Index kExactValues = Index{1} << 25;
constexpr Index kMeasuredRows = 2048;
/// The network learns the geodesic distances among 2,048 to 4,096 rows. Each costs a search of the
/// whole graph, and these are the nodes that all searches may visit.
constexpr Index kPathVisits = 40'000'000;

/// The selected rows that lie within the model's reach.
Selection within_reach(const Rows& rows, const Selection& selection, const Framer& framer,
                       const Context& context) {
  RowIds near;
  RowVector row(rows.cols());
  for (RowId at = 0; at < selection.size(); ++at) {
    context.poll();
    rows.read(selection.ids[at], row.data());
    if (framer.to_units(row) == 0) near.push_back(at);
  }
  return selection.subset(near);
}

}  // namespace

Source::Source(const NndpModel& model, const Rows& rows, const Selection& selection,
               NndpSolver solver, const NndpOptions& options, const Context& context)
    : rows_(rows),
      framer_(model, rows),
      measured_(selection.sample(kMeasuredRows, Random(0))),
      unit_(model.unit) {
  if (options.geodesic_neighbors > 0) {
    follow_paths(model, selection, options.geodesic_neighbors, context);
    return;
  }
  const Index width = std::max<Index>(Network::encoder_of(model).n_inputs(), 32);
  const Index pool = std::max(kPoolValues / width, options.batch_size.value_or(512));
  const bool all_pairs = solver == NndpSolver::lbfgs;
  if (all_pairs || selection.size() <= pool) {
    const bool exact =
        (all_pairs || options.sammon) && selection.size() * rows.cols() <= kExactValues;
    examples_ = framer_.examples(selection, exact, context);
    holds_all_rows_ = !exact && selection.size() == rows.rows() &&
                      std::is_sorted(selection.ids.begin(), selection.ids.end());
    return;
  }
  draw_ = [this, &selection, &context, pool](Random random) {
    return framer_.examples(selection.sample(pool, random), false, context);
  };
  examples_ = draw_(Random(options.seed, 3));
}

void Source::follow_paths(const NndpModel& model, const Selection& selection, Index n_neighbors,
                          const Context& context) {
  const Selection sample = selection.sample(Paths::kGraphRows, Random(0));
  const Paths paths(rows_, within_reach(rows_, sample, framer_, context), n_neighbors, context);
  n_parts_ = paths.n_parts();
  learnt_paths_ =
      paths.among(std::clamp<Index>(kPathVisits / paths.size(), 2048, 4096), Random(0), context);
  // A sample of its own, so that rows which were not learnt have their share in the error.
  measured_paths_ = paths.size() <= kMeasuredRows
                        ? learnt_paths_
                        : paths.among(kMeasuredRows / 4, Random(1), context);
  measured_ = measured_paths_->rows;

  const Index m = model.centre.size();
  const MatrixF places = unrolled(learnt_paths_.table, m, context);
  longest_path_ = learnt_paths_.unit * learnt_paths_.table.maxCoeff();
  require(longest_path_ > 0 && longest_path_ < 1e303, "The longest path between rows is ",
          longest_path_, ", which no map can keep; merge equal rows, or scale them down.");
  // The paper's neck must stay within (0, 1); the fast one gets the radius of its inputs.
  const bool paper = model.network == NndpNetwork::paper;
  const double to_neck =
      paper ? 0.3 / places.cwiseAbs().maxCoeff() : kInputRadius / radius_about(places, 0);
  examples_ = framer_.examples(learnt_paths_.rows, false, context);
  examples_.outputs = (static_cast<float>(to_neck) * places).array() + input_shift(model.network);
  examples_.table = &learnt_table_.emplace(learnt_paths_.table);
  examples_.table_factor = to_neck * neck_gain(model);
  examples_.items = all_rows(places.rows());
  unit_ = learnt_paths_.unit / examples_.table_factor;
}

Necks Source::necks(const NndpModel& model, const Context& context) const {
  if (!holds_all_rows_) return encode(model, rows_, context);
  const Network encoder = Network::encoder_of(model);
  return {predict(encoder, model.encoder.data(), examples_.inputs, context).cast<double>(),
          examples_.excess};
}

Agreement Source::agreement(const Matrix& map, const RowIds& positions,
                            const Context& context) const {
  if (measured_paths_) return measured_paths_->agreement(map, positions, context);
  const Selection some = measured_.subset(positions);
  return measure_agreement(rows_, map, some.ids, some.weights, {}, context);
}

}  // namespace lowdim::nndp
