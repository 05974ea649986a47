#include "nndp_map/plan.hpp"

#include <algorithm>

#include "base/require.hpp"

namespace lowdim::nndp_map {

LessonPlan plan_lesson(Index n_rows, Index n_cols, const NndpOptions& options) {
  nndp::check_options(options);
  require(options.network == NndpNetwork::fast && !options.alpha && options.loss == "stress" &&
              options.solver != NndpSolver::lbfgs && options.geodesic_neighbors == 0 &&
              !options.metric.is_precomputed(),
          "A network that learns a map takes rows, and no network=\"paper\", alpha, weighting, ",
          "solver=\"lbfgs\" or metric \"geodesic\" or \"precomputed\".");
  const nndp::NndpPlan usual = nndp::plan_nndp({n_rows, n_cols, false, 1, n_rows}, options);
  LessonPlan plan;
  // Depth draws sharper borders than width. With these sizes, a model of 900 columns is under 1 MB.
  plan.hidden_layer_sizes = options.hidden_layer_sizes.value_or(std::vector<Index>(6, 96));
  plan.inputs = usual.inputs;
  plan.inputs.n_axes = std::max<Index>(128, usual.inputs.n_axes);
  if (n_cols <= plan.inputs.n_axes) plan.inputs.kind = nndp::Inputs::columns;
  plan.batch_size = options.batch_size.value_or(std::clamp<Index>(n_rows, 64, 1024));
  plan.n_steps = options.max_iter.value_or(std::clamp<Index>(n_rows / 10, 300, 2500));
  // At a tenth of this rate a third fewer neighbours are kept, and at twice it the units saturate.
  plan.layer_rate = 0.05;
  plan.output_rate = 0.003;
  plan.first_softness = 0.01;
  plan.last_softness = 0.0003;
  plan.noise = 0.75;
  plan.decoder = usual.decoder;
  plan.decoder.schedule.rate = plan.output_rate;
  plan.decoder.schedule.max_iter = 800;
  return plan;
}

}  // namespace lowdim::nndp_map
