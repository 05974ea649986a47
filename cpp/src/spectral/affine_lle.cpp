#include <algorithm>

#include "base/require.hpp"
#include "eigs/bottom.hpp"
#include "graph/components.hpp"
#include "neighbors/neighbor_graph.hpp"
#include "spectral/alignment.hpp"
#include "spectral/axes.hpp"
#include "spectral/charting.hpp"
#include "spectral/folds.hpp"
#include "spectral/given_graph.hpp"
#include "spectral/pruning.hpp"
#include "spectral/weights.hpp"

namespace lowdim {
namespace {

using spectral::Layout;
using spectral::Sheet;

/// Above so many rows, or pairs of neighbours in all patches, a sheet gets single weights alone.
/// Those need far less memory.
constexpr Index kMostAligned = 150'000;
constexpr Index kMostAlignedPairs = Index{1} << 26;
constexpr Index kMostPlaneValues = Index{1} << 24;

Index fewest_lle_neighbors(LleMethod method, Index dimension) {
  switch (method) {
    case LleMethod::standard:
      return 1;
    case LleMethod::hessian:
      return dimension * (dimension + 3) / 2 + 1;
    case LleMethod::ltsa:
      return dimension + 2;
    case LleMethod::modified:
      return dimension;
    default:
      return std::max<Index>(3, dimension + 1);
  }
}

Adjacency single_weights(const Rows& points, Adjacency graph, Index dimension,
                         const LleOptions& options, const Context& context) {
  return options.method == LleMethod::affine
             ? spectral::affine_weights(points, std::move(graph), dimension, context)
             : spectral::standard_weights(points, std::move(graph), options.reg, context);
}

Layout solve_lle(Sheet sheet, const LleOptions& options, const Context& context) {
  const Rows& points = sheet.points;
  const Index dimension = sheet.n_components;
  const LleMethod method = options.method;
  Adjacency& graph = sheet.graph;

  // 3. Neighbours: on a thin sheet, some of the nearest may lie on another layer.
  const bool is_aligned =
      sheet.is_thin && points.rows() <= kMostAligned &&
      points.rows() * options.n_neighbors * options.n_neighbors <= kMostAlignedPairs;
  const bool is_curved_sheet = sheet.is_thin && points.cols() > dimension &&
                               method != LleMethod::standard && !options.classical;
  if (is_aligned && is_curved_sheet && !options.neighbors &&
      points.rows() * points.cols() * dimension <= kMostPlaneValues) {
    const Index fewest = std::max(dimension + 2, fewest_lle_neighbors(method, dimension));
    graph = spectral::without_jumps(points, graph, dimension, fewest, context);
  }

  // 4 and 5. Weights, and the bottom eigenvectors. One weight vector a row leaves a thin sheet
  // free to bend, so there the alignment of whole patches is added.
  const bool single = method == LleMethod::standard || (method == LleMethod::affine && !is_aligned);
  Adjacency matrix;
  if (single) {
    open_closed_classes(graph, context);
    graph = single_weights(points, std::move(graph), dimension, options, context);
  } else {
    const double reg = options.classical ? 1e-3 : options.reg;
    matrix = spectral::alignment_matrix(points, graph, method, dimension, reg, context);
  }
  const auto bottom = [&](Index count) {
    return single
               ? bottom_of_weights(graph, count, options, context)
               : bottom_of_symmetric(matrix, Vector::Ones(graph.size()), count, options, context);
  };
  auto [spectrum, is_folded] =
      is_curved_sheet ? spectral::unfolded_bottom(points, graph, dimension, bottom, context)
                      : spectral::Unfolded{bottom(dimension)};
  spectral::settle_ties(spectrum.vectors, spectrum.values, single ? 1e-22 : 1e-11, graph);
  Layout layout = spectral::layout_of(std::move(spectrum));
  layout.is_folded = is_folded;
  return layout;
}

}  // namespace

Matrix lle_weights(const Rows& rows, const Neighbors& neighbors, const LleOptions& options,
                   const Context& context) {
  require(options.method == LleMethod::affine || options.method == LleMethod::standard,
          "Only the affine and the standard method have one weight vector a row.");
  require(options.n_components >= 1, "n_components must be at least 1, got ", options.n_components,
          ".");
  const Index count = neighbors.indices.cols();
  spectral::check_lists(neighbors, rows.rows(), count);
  const Adjacency weights = single_weights(rows, neighbor_graph(neighbors, count),
                                           options.n_components, options, context);
  return Eigen::Map<const Matrix>(weights.values.data(), rows.rows(), count);
}

Embedding affine_lle(const Rows& rows, const LleOptions& options, const Context& context) {
  require(options.reg >= 0 && options.reg < 1e100, "reg must be from 0 to 1e100, got ", options.reg,
          ".");
  // 1 and 2. `embed` normalises the rows and estimates their dimension.
  spectral::Recipe recipe;
  recipe.solve = [&](Sheet sheet) { return solve_lle(std::move(sheet), options, context); };
  recipe.fewest_neighbors = [&](Index dimension) {
    const Index fewest = fewest_lle_neighbors(options.method, dimension);
    return options.classical ? fewest : std::max({fewest, dimension + 1, Index{3}});
  };
  recipe.needs_tangents = !options.classical;
  // Classical LTSA and Hessian LLE have no place for a row that is in no patch.
  recipe.drop_strays = !options.classical || options.method == LleMethod::ltsa ||
                       options.method == LleMethod::hessian;
  recipe.standardize = true;
  recipe.n_landmarks = options.n_landmarks;
  recipe.is_sample = options.is_sample;
  recipe.placement_reg = options.classical ? std::max(options.reg, 1e-13) : 0;
  return spectral::embed(rows, options, recipe, context);
}

}  // namespace lowdim
