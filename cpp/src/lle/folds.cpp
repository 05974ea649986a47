#include "lle/folds.hpp"

#include <cmath>

#include "base/random.hpp"
#include "knn_graph/stable_index.hpp"
#include "linalg/product.hpp"
#include "linalg/symmetric_eigen.hpp"
#include "space/patch.hpp"
#include "spectral/axes.hpp"
#include "spectral/plan.hpp"

namespace lowdim::lle {
namespace {

constexpr Index kFoldSample = 600;

/// The sheet in the space of the eigenvectors: each patch's unit normal, and its area.
struct Facets {
  Matrix normals;
  Vector areas;
};

Facets facets_of(const Matrix& places, const Adjacency& graph, const Context& context) {
  const Index dimension = places.cols() - 1;
  Facets facets{Matrix(places.rows(), places.cols()), Vector::Zero(places.rows())};
  const double unit = std::sqrt(static_cast<double>(places.rows()));
  for_each_patch(places, graph, places, context, [&](Patch& patch, Index row) {
    patch.decompose(dimension);
    const Matrix plane = patch.directions();
    const Matrix across =
        Matrix::Identity(places.cols(), places.cols()) - plane.transpose().lazyProduct(plane);
    Index longest = 0;
    across.diagonal().maxCoeff(&longest);
    facets.normals.row(row) = across.row(longest).normalized();
    const double step = (places.row(graph.row(row)[0]) - places.row(row)).norm();
    if (plane.rows() < dimension || step == 0) return;
    const double scale = unit * step / patch.offsets().row(0).norm();
    facets.areas[row] = (scale * patch.variances().head(dimension).cwiseSqrt()).prod();
  });
  return facets;
}

/// The cheapest axes across the unit vector `sight`, which is pushed to the top of the spectrum.
Spectrum seen_along(Spectrum spectrum, const Vector& sight) {
  const Index dimension = sight.size() - 1;
  const Matrix along = sight.lazyProduct(sight.transpose());
  const Matrix across = Matrix::Identity(dimension + 1, dimension + 1) - along;
  const Matrix costs = product(Matrix(across * spectrum.values.asDiagonal()), across);
  const Eigenpairs axes = symmetric_eigen(costs + 2 * spectrum.values[dimension] * along);
  spectrum.vectors =
      product(spectrum.vectors, Matrix(axes.vectors.rightCols(dimension).rowwise().reverse()));
  spectrum.values = axes.values.tail(dimension).reverse();
  return spectrum;
}

}  // namespace

double overlap(const Rows& points, const Matrix& places, const Context& context) {
  const RowIds ids = Random(0).sample(points.rows(), kFoldSample);
  const Matrix sample = points.gather(ids);
  const StableIndex in_data{Points(Rows{sample})};
  const StableIndex on_map{Points(Rows(places).gather(ids))};
  const Adjacency around = in_data.nearest(in_data.everyone(), spectral::kUsualNeighbors, context);
  const Adjacency beside = on_map.nearest(on_map.everyone(), 3, context);
  double far = 0;
  for (Index row = 0; row < sample.rows(); ++row) {
    for (const RowId other : beside.row(row)) {
      const double radius =
          std::max(around.row_values(row).maxCoeff(), around.row_values(other).maxCoeff());
      if (((sample.row(other) - sample.row(row)) / radius).norm() > 2) ++far;
    }
  }
  return far / static_cast<double>(beside.targets.size());
}

Spectrum unfolded(Spectrum plain, const Rows& points, const Adjacency& graph, const Bottom& bottom,
                  const Context& context) {
  const Index dimension = plain.values.size();
  const double before = overlap(points, plain.vectors, context);
  if (before < kSlightOverlap) return plain;

  Spectrum more = bottom(dimension + 1);
  Facets facets = facets_of(more.vectors, graph, context);
  spectral::align_signs(facets.normals, graph, context);
  // Seen along v, the signed area is v . sum(area * normal), in which parts that fold back cancel.
  const Vector sight = facets.normals.transpose().lazyProduct(facets.areas).normalized();
  if (std::abs(sight[dimension]) > 0.95) return plain;  // That is nearly the plain view.
  Spectrum turned = seen_along(std::move(more), sight);
  return 2 * overlap(points, turned.vectors, context) < before ? turned : plain;
}

}  // namespace lowdim::lle
