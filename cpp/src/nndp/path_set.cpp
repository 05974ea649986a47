#include "nndp/path_set.hpp"

#include "base/row_ids.hpp"
#include "nndp/objective.hpp"

namespace lowdim::nndp {

PathSet::PathSet(const FitRows& rows, const NndpModel& model, const NndpPlan& plan,
                 Index n_neighbors, const Context& context)
    : rows_(rows.viewed) {
  const Paths paths(rows_, rows.learnable, n_neighbors, context);
  n_parts_ = paths.n_parts();
  learnt_ = paths.among(plan.n_examples, Random(0), context);
  measured_ =
      plan.n_checked_paths == 0 ? learnt_ : paths.among(plan.n_checked_paths, Random(1), context);

  const MatrixF places = unrolled(learnt_.table, model.centre.size(), plan.n_landmarks, context);
  longest_path_ = learnt_.unit * learnt_.table.maxCoeff();
  require(longest_path_ > 0 && longest_path_ < 1e303, "The longest path between rows is ",
          longest_path_, ", which no map can keep; merge equal rows, or scale them down.");
  // The paper's neck must stay within (0, 1); the fast one gets the radius of its inputs.
  const bool paper = model.network == NndpNetwork::paper;
  const double to_neck =
      paper ? 0.3 / places.cwiseAbs().maxCoeff() : kInputRadius / radius_about(places, 0);
  first_map_ = (static_cast<float>(to_neck) * places).array() + input_shift(model.network);
  const double factor = to_neck * neck_gain(model);
  examples_ = InputScaler(model, rows_).examples(learnt_.rows, Targets::paths, context);
  examples_.targets =
      ItemDistances{&distances_.emplace(learnt_.table), all_rows(places.rows()), factor};
  unit_ = learnt_.unit / factor;
}

}  // namespace lowdim::nndp
