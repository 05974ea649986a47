#include <algorithm>
#include <cmath>

#include "base/require.hpp"
#include "spectral/axes.hpp"
#include "spectral/joining.hpp"

namespace lowdim {
namespace spectral {
namespace {

/// No edge weighs less, or a few remote rows would all but split off and take an axis each.
constexpr double kLightestEdge = 1e-4;

/// The distance within which nine rows in ten have all their neighbours.
double automatic_bandwidth(const Adjacency& graph) {
  std::vector<double> radii(graph.size());
  for (Index row = 0; row < graph.size(); ++row) radii[row] = graph.row_values(row).maxCoeff();
  const auto chosen = radii.begin() + 9 * (graph.size() - 1) / 10;
  std::nth_element(radii.begin(), chosen, radii.end());
  return *chosen > 0 ? *chosen : 1;
}

Vector row_sums(const Adjacency& matrix) {
  Vector sums(matrix.size());
  for (Index row = 0; row < matrix.size(); ++row) sums[row] = matrix.row_values(row).sum();
  return sums;
}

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
  const double bandwidth =
      options.bandwidth > 0 ? options.bandwidth : automatic_bandwidth(chart.graph);
  Adjacency kernel = symmetrized(chart.graph, context);
  context.parallel_for(kernel.offsets.back(), 1 << 16, [&](Index begin, Index end) {
    for (Index at = begin; at < end; ++at) {
      const double length = kernel.values[at] / bandwidth;
      kernel.values[at] = std::max(std::exp(-length * length), kLightestEdge);
    }
  });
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
  Spectrum spectrum =
      bottom_of_symmetric(std::move(kernel), roots, options, context)(chart.plan.n_axes);

  // Unit variance under the walk's stationary distribution, then the decay of each mode.
  spectrum.vectors.array().colwise() *= roots.norm() / roots.array();
  smoothest_first(spectrum.vectors, spectrum.values, 1e-13, chart.graph);
  spectrum.vectors.array().rowwise() *=
      (1 - spectrum.values.array()).abs().min(1.0).pow(options.diffusion_time).transpose();
  Layout layout = layout_of(std::move(spectrum));
  layout.report.bandwidth = bandwidth;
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
  const Input input = examine(rows, {options, Family::diffusion}, context);
  std::vector<Chart> charts = find_charts(input, context);
  for (Chart& chart : charts) chart.layout = slowest_modes(chart, options, context);
  Embedding map = join_charts(input, std::move(charts), context);
  Vector& values = map.report.eigenvalues;
  if (options.eigenvalues_of == WalkMatrix::transition) values = 1 - values.array();
  return map;
}

}  // namespace lowdim
