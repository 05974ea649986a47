// NNDP's pair kernel, and a whole step of its training.

#include "base/require.hpp"
#include "base/row_ids.hpp"
#include "distance/dense.hpp"
#include "harness.hpp"
#include "loss/pair_loss.hpp"
#include "nndp/batches.hpp"

namespace bench {
namespace {

using namespace lowdim;

nndp::Examples random_examples(Index rows, Index cols) {
  nndp::Examples examples;
  examples.inputs = Random(0).matrix(rows, cols).cast<float>();
  return examples;
}

void pair_kernel(const Options& options, const Context& context) {
  const nndp::Examples examples = random_examples(options.rows_or(10000), options.cols_or(50));
  const MatrixF map = Random(1).matrix(examples.size(), options.components).cast<float>();
  const auto rows = static_cast<double>(examples.size());
  PointDistances distances;
  distances.set_points(examples.inputs, {});
  const RowIds items = all_rows(examples.size());
  for (const bool cached : {true, false}) {
    const auto stress = make_pair_loss("stress", {1, 1, cached ? 4096.0 : 0.0});
    stress->set_pairs({&distances, &items});
    MatrixF gradient;
    stress->evaluate(map, gradient, context);
    const double seconds = best_time(options, [&] { stress->evaluate(map, gradient, context); });
    report(message(examples.size(), " x ", examples.inputs.cols(), ", distances ",
                   cached ? "cached" : "computed again"),
           options, seconds, 0.5e-9 * rows * (rows - 1), "Gpairs/s");
  }
}

void training_step(const Options& options, const Context& context) {
  constexpr Index steps = 200;
  const Index batch = options.rows_or(256);
  const Index cols = options.cols_or(64);
  const nndp::Examples examples = random_examples(8 * batch, cols);
  const Index m = options.components;
  const nndp::Autoencoder networks{{NndpNetwork::fast, {cols, 64, 64, m}},
                                   {NndpNetwork::fast, {m, 64, 64, cols}}};
  Random random(1);
  VectorF weights = networks.encoder.random_weights(4, random);
  nndp::BatchTrainer trainer(*nndp::nndp_objective(networks, "stress", 1, 0), {examples}, batch,
                             random);
  const double seconds = best_time(options, [&] {
    for (Index step = 0; step < steps; ++step) trainer.step(weights, 0, 1e-3, context);
  });
  // Three products for each weight, but two in the first layer; and 64 distances for each row.
  const Index products = 3 * networks.encoder.n_weights() - cols * 64 + 64 * cols;
  report(message("training step of ", batch, " x ", cols), options, seconds / steps,
         2e-9 * static_cast<double>(batch * products), "GFLOP/s");
}

[[maybe_unused]] const bool nndp_added = add("pairs", pair_kernel) && add("step", training_step);

}  // namespace
}  // namespace bench
