#include <cmath>

#include "check.hpp"
#include "kernels/dispatch.hpp"
#include "lowdim/metrics.hpp"
#include "nndp/pair_stress.hpp"

using namespace lowdim;

namespace {

Matrix distance_table_of(const Matrix& rows) {
  Matrix table(rows.rows(), rows.rows());
  for (Index a = 0; a < rows.rows(); ++a) {
    for (Index b = 0; b < rows.rows(); ++b) table(a, b) = (rows.row(a) - rows.row(b)).norm();
  }
  return table;
}

}  // namespace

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

TEST(pair_stress_matches_a_plain_loop) {
  Random random(1);
  for (const Index count : {2, 33, 270}) {
    for (const Index m : {1, 2, 3, 5}) {
      const float floor = (count + m) % 2 == 0 ? 0 : 0.5f;
      nndp::Examples examples;
      examples.inputs = random.matrix(count, 19).cast<float>();
      if (m > 2) examples.weights = (random.matrix(count, 1).array() + 1).cast<float>();
      MatrixF map = random.matrix(count, m).cast<float>();
      if (count > 2) map.row(1) = map.row(0);

      const Matrix given = distance_table_of(examples.inputs.cast<double>());
      const Matrix found = distance_table_of(map.cast<double>());
      double stress = 0;
      Matrix gradient = Matrix::Zero(count, m);
      for (Index a = 0; a < count; ++a) {
        for (Index b = 0; b < count; ++b) {
          double weight = m > 2 ? examples.weights[a] * examples.weights[b] : 1;
          if (floor > 0) weight /= std::max<double>(given(a, b), floor);
          const double residual = found(a, b) - given(a, b);
          stress += weight * residual * residual / 2;
          if (found(a, b) == 0) continue;
          gradient.row(a) +=
              2 * weight * residual / found(a, b) * (map.row(a) - map.row(b)).cast<double>();
        }
      }
      nndp::PairStress pairs(floor, 0.01);
      pairs.set_examples(examples);
      MatrixF forces;
      CHECK_AT_MOST(std::abs(pairs.evaluate(map, 1, forces, Context(2)).stress / stress - 1), 1e-5);
      CHECK_AT_MOST((forces.cast<double>() - gradient).norm() / gradient.norm(), 1e-5);
    }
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

TEST(metrics_match_values_worked_out_by_hand) {
  Matrix rows(5, 1);
  Matrix swapped(5, 1);
  rows << 0, 1, 3, 7, 15;
  swapped << 0, 1, 3, 15, 7;
  const Context context(2);
  // The last two rows get neighbours of ranks 4 and 2, of at most 4 each.
  CHECK_AT_MOST(std::abs(trustworthiness(rows, swapped, 1, {}, context) - (1 - 4.0 / 15)), 1e-12);
  CHECK(continuity(rows, rows, 2, {}, context) == 1);
  MetricOptions as_is;
  as_is.rescale = false;
  const Matrix half = rows / 2;
  CHECK_AT_MOST((row_errors(rows, half, as_is, context).array() - 0.5).abs().maxCoeff(), 1e-12);
}
