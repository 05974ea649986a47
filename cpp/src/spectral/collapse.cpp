#include "spectral/collapse.hpp"

#include <algorithm>
#include <cmath>

#include "base/magnitude.hpp"
#include "base/random.hpp"
#include "base/require.hpp"
#include "spectral/landmarks.hpp"

namespace lowdim::spectral {
namespace {

constexpr Index kFewestJudged = 100;

/// The range of the middle nine tenths of an axis over its standard deviation: 3.3 if it is normal.
double bulk_width(Vector values) {
  values *= unit_factor(values.cwiseAbs().maxCoeff());
  const double spread = std::sqrt((values.array() - values.mean()).square().mean());
  const auto low = values.begin() + values.size() / 20;
  const auto high = values.end() - 1 - values.size() / 20;
  std::nth_element(values.begin(), low, values.end());
  std::nth_element(low + 1, high, values.end());
  return spread > 0 ? (*high - *low) / spread : 1;
}

}  // namespace

std::string collapse_warning(const Matrix& places, double dimension, const Context& context) {
  if (places.rows() < kFewestJudged) return {};
  for (Index axis = 0; axis < places.cols(); ++axis) {
    if (bulk_width(places.col(axis)) < 0.25) {
      return message("Axis ", axis, " of the map has collapsed to a spike: a few rows hold nearly ",
                     "all of its variance. Raise n_neighbors, drop outliers, or use NNDP.");
    }
  }
  // A small sample looks past the thickness that noise gives a line.
  const Points sample(Rows(places).gather(Random(0).sample(places.rows(), 400)));
  if (places.cols() > 1 && dimension > 1.5 && roughness(sample, 1, context) < 0.01) {
    return message("The map has collapsed to a line, though the data has about ", dimension,
                   " dimensions. Raise n_components or n_neighbors, or use another method.");
  }
  return {};
}

}  // namespace lowdim::spectral
