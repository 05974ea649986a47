#include <algorithm>

#include "base/random.hpp"
#include "base/require.hpp"
#include "linalg/classical_scaling.hpp"
#include "linalg/product.hpp"
#include "lowdim/geodesic.hpp"
#include "spectral/axes.hpp"
#include "spectral/charting.hpp"
#include "spectral/points.hpp"
#include "spectral/strays.hpp"

namespace lowdim {
namespace {

constexpr Index kMostExactRows = 2000;

Index landmark_count(Index asked, Index size, Index n_components) {
  if (asked == kEveryRow || (asked == kAutomatic && size <= kMostExactRows)) return size;
  return std::min(size, asked == kAutomatic ? 80 + 10 * n_components : asked);
}

/// Landmarks are not a fair sample of directions, so the map is turned to its own principal axes.
void turn_to_principal_axes(Matrix& places, Vector& squares, const Context& context) {
  places.rowwise() -= RowVector(places.colwise().mean());
  const Eigenpairs principal = symmetric_eigen(product(places.transpose(), places));
  places = product(places, principal.vectors, context);
  squares = principal.values;
}

spectral::Layout solve_isomap(spectral::Sheet sheet, const IsomapOptions& options,
                              const Context& context) {
  const Index size = sheet.graph.size();
  const Index count = landmark_count(options.n_landmarks, size, sheet.n_components);
  const RowIds landmarks = Random(options.seed).sample(size, count);
  if (sheet.is_thin) sheet.graph = spectral::with_strays_as_leaves(sheet.graph, context);
  const Geodesics geodesics(sheet.graph, context);
  const MatrixF paths = geodesics.from(landmarks, context);

  Matrix squares(count, count);
  context.parallel_for(count, 16, [&](Index begin, Index end) {
    for (Index at = begin; at < end; ++at) {
      squares.row(at) = paths(at, landmarks).cast<double>().cwiseAbs2();
    }
  });
  const Triangulation scaling = classical_scaling(std::move(squares), sheet.n_components, context);

  spectral::Layout layout{Matrix(size, sheet.n_components), {scaling.eigenvalues}};
  context.parallel_for(size, 8 + 65536 / count, [&](Index begin, Index end) {
    const Matrix shifted =
        paths.middleCols(begin, end - begin).cast<double>().cwiseAbs2().colwise() - scaling.mean;
    multiply(shifted.transpose(), scaling.axes, layout.places.middleRows(begin, end - begin));
  });
  if (count < size) {
    layout.report.n_landmarks = count;
    turn_to_principal_axes(layout.places, layout.report.eigenvalues, context);
  }
  spectral::settle_ties(layout.places, layout.report.eigenvalues, 0, sheet.graph);
  layout.places *= geodesics.unit();
  layout.report.eigenvalues *= geodesics.unit();
  layout.report.eigenvalues *= geodesics.unit();
  require(layout.report.eigenvalues.allFinite(),
          "The squared distances between rows overflow float64; rescale the data.");
  return layout;
}

}  // namespace

Embedding isomap(const Rows& rows, const IsomapOptions& options, const Context& context) {
  require(options.n_landmarks == kAutomatic || options.n_landmarks == kEveryRow ||
              options.n_landmarks > options.n_components,
          "n_landmarks=", options.n_landmarks, " must be above n_components=", options.n_components,
          ".");
  spectral::Recipe recipe;
  recipe.solve = [&](spectral::Sheet sheet) {
    return solve_isomap(std::move(sheet), options, context);
  };
  recipe.drop_strays = false;
  return spectral::embed(rows, options, recipe, context);
}

}  // namespace lowdim
