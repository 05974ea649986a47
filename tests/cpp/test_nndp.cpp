#include <cmath>

#include "base/random.hpp"
#include "check.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/neural.hpp"
#include "lowdim/metrics.hpp"
#include "lowdim/nndp.hpp"
#include "plain_distances.hpp"

using namespace lowdim;

TEST(activations_match_the_standard_library) {
  const Eigen::ArrayXf sums = Eigen::ArrayXf::LinSpaced(1003, -50, 50);
  Eigen::ArrayXf tanh = sums;
  Eigen::ArrayXf sigmoid = sums;
  const auto& neural = kernels::active<kernels::Neural>();
  neural.activate(kernels::Activation::tanh, tanh.data(), tanh.size());
  neural.activate(kernels::Activation::sigmoid, sigmoid.data(), sigmoid.size());
  for (Index at = 0; at < sums.size(); ++at) {
    CHECK_AT_MOST(std::abs(tanh[at] - std::tanh(sums[at])), 4e-7);
    CHECK_AT_MOST(std::abs(sigmoid[at] - 1 / (1 + std::exp(-sums[at]))), 4e-7);
  }
}

TEST(nndp_keeps_a_plane_and_threads_change_nothing) {
  Random random(2);
  const Matrix rows = random.matrix(300, 2).lazyProduct(random.matrix(2, 70));
  for (const NndpSolver solver : {NndpSolver::lbfgs, NndpSolver::adam}) {
    NndpOptions options;
    options.solver = solver;
    options.hidden_layer_sizes = std::vector<Index>{9};
    options.max_iter = 30;
    options.n_init = 2;
    options.alpha = 0.5;
    const Context three(3);
    const NndpFit fit = fit_nndp(rows, {}, options, three);
    CHECK(fit.result.embedding == fit_nndp(rows, {}, options, Context(1)).result.embedding);
    CHECK(fit.result.embedding == transform(fit.model, rows, three));
    CHECK_AT_MOST(distance_error(rows, fit.result.embedding, {}, three), 0.02);
    const Matrix rebuilt = inverse_transform(fit.model, fit.result.embedding, three);
    CHECK_AT_MOST((rebuilt - rows).norm() / rows.norm(), 0.05);
    CHECK_AT_MOST(update_nndp(fit.model, rows, {}, options, three).result.distance_error, 0.02);
    CHECK_THROWS(transform(fit.model, fit.result.embedding, three), "70 columns");
  }
}

TEST(a_table_with_an_unknown_pair_is_mapped_and_extended) {
  const Matrix all = distance_table_of(Random(3).matrix(21, 2));
  Matrix table = all.topLeftCorner(20, 20);
  table(3, 7) = table(7, 3) = std::nan("");
  const Context context(2);
  const NndpTableFit fit = fit_nndp_table(table, {}, {}, context);
  CHECK_AT_MOST((distance_table_of(fit.model.places) - all.topLeftCorner(20, 20)).norm(), 1e-2);
  const Matrix last = all.bottomLeftCorner(1, 20);
  CHECK_AT_MOST(place_items(fit.model, last, context).distance_error, 1e-4);
}
