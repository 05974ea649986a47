// NNDP's pair kernel, and a whole step of its training.

#include "base/require.hpp"
#include "harness.hpp"
#include "nndp/adam.hpp"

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
  for (const bool cached : {true, false}) {
    nndp::PairStress stress(0, cached ? 4096 : 0);
    stress.set_examples(examples);
    MatrixF gradient;
    stress.evaluate(map, 1, gradient, context);
    const double seconds = best_time(options, [&] { stress.evaluate(map, 1, gradient, context); });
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
  const nndp::Goal goal{{NndpNetwork::fast, {cols, 64, 64, m}},
                        nndp::Network(NndpNetwork::fast, {m, 64, 64, cols})};
  Random random(1);
  nndp::VectorF weights = goal.network.random_weights(4, random);
  const nndp::Supply supply{examples, {}};
  nndp::Adam adam(goal, supply, batch, random);
  const double seconds = best_time(options, [&] {
    for (Index step = 0; step < steps; ++step) adam.step(weights, 0, 1e-3, context);
  });
  // Three products for each weight, but two in the first layer; and 64 distances for each row.
  const Index products = 3 * goal.network.n_weights() - cols * 64 + 64 * cols;
  report(message("training step of ", batch, " x ", cols), options, seconds / steps,
         2e-9 * static_cast<double>(batch * products), "GFLOP/s");
}

[[maybe_unused]] const bool nndp_added = add("pairs", pair_kernel) && add("step", training_step);

}  // namespace
}  // namespace bench
