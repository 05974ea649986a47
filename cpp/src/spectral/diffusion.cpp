#include <algorithm>
#include <cmath>

#include "base/require.hpp"
#include "knn_graph/heat_kernel.hpp"
#include "spectral/axes.hpp"
#include "spectral/harmonics.hpp"
#include "spectral/joining.hpp"

namespace lowdim {
namespace spectral {
namespace {

/// K <- diag(factors) K diag(factors).
void scale_both_sides(Adjacency& matrix, const Vector& factors, const Context& context) {
  context.parallel_for(matrix.size(), 8192, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      for (Index at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
        matrix.values[at] *= factors[row] * factors[matrix.targets[at]];
      }
    }
  });
}

Layout slowest_modes(const Chart& chart, const DiffusionOptions& options, const Context& context) {
  // The heat kernel K, divided on both sides by the density to the power alpha.
  const double bandwidth = bandwidth_of(chart.graph, options.bandwidth);
  Adjacency kernel = heat_kernel(chart.graph, bandwidth, context);
  if (options.alpha > 0) {
    scale_both_sides(kernel, row_sums(kernel).array().pow(-options.alpha), context);
  }

  // With the degrees D, the walk D^-1 K has the modes D^-1/2 v, for v of I - D^-1/2 K D^-1/2.
  const Vector roots = row_sums(kernel).cwiseSqrt();
  scale_both_sides(kernel, roots.cwiseInverse(), context);
  for (double& value : kernel.values) value = -value;
  std::vector<Edge> diagonal(kernel.size());
  for (RowId row = 0; row < kernel.size(); ++row) diagonal[row] = {row, row, 1};
  kernel = with_edges(kernel, std::move(diagonal));
  const Bottom bottom = bottom_of_symmetric(std::move(kernel), roots, options, context);
  const Bottom modes = [&](Index count) {
    // Of unit variance under the walk's stationary distribution.
    Spectrum found = bottom(count);
    found.vectors.array().colwise() *= roots.norm() / roots.array();
    return found;
  };
  // Enough modes for a strip fifty times as long as it is wide.
  const Index most_modes = std::min(chart.n_axes + 100, chart.graph.size() - 1);
  Spectrum spectrum = options.skip_harmonics
                          ? without_harmonics(modes, chart.n_axes, most_modes, context)
                          : modes(chart.n_axes);
  smoothest_first(spectrum.vectors, spectrum.values, 1e-13, chart.graph);
  const Fidelity fidelity = chart.yardstick(context).measure(spectrum.vectors, context);

  // Each mode decays as the walk goes on.
  spectrum.vectors.array().rowwise() *=
      (1 - spectrum.values.array()).abs().min(1.0).pow(options.diffusion_time).transpose();
  Layout layout = layout_of(std::move(spectrum));
  layout.report.bandwidth = bandwidth;
  layout.fidelity = fidelity;
  return layout;
}

}  // namespace
}  // namespace spectral

Embedding diffusion_map(const Rows& rows, const DiffusionOptions& options, const Context& context) {
  require(options.bandwidth >= 0, "bandwidth must not be negative, got ", options.bandwidth, ".");
  require(options.alpha >= 0 && options.alpha <= 1, "alpha must be from 0 to 1, got ",
          options.alpha, ".");
  require(options.diffusion_time >= 0, "diffusion_time must not be negative, got ",
          options.diffusion_time, ".");
  using namespace spectral;
  Request request(options);
  request.needs_rank = false;  // A random walk has as many modes as rows, even on a line.
  const Input input = examine(rows, request, context);
  std::vector<Chart> charts = find_charts(input, context);
  for (Chart& chart : charts) chart.layout = slowest_modes(chart, options, context);
  const Advice advice{
      "This method squeezes or overlaps parts of the sheet. Try skip_harmonics=True, AffineLLE(), "
      "or another n_neighbors.",
      "pass skip_harmonics=True."};
  Embedding map = join_charts(input, std::move(charts), {"random walk", advice}, context);
  Vector& values = map.report.eigenvalues;
  if (options.eigenvalues_of == WalkMatrix::transition) values = 1 - values.array();
  return map;
}

}  // namespace lowdim
