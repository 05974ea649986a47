#include "spectral/doubts.hpp"

#include <algorithm>
#include <cmath>

#include "base/magnitude.hpp"
#include "base/random.hpp"
#include "base/require.hpp"
#include "prepare/centroids.hpp"

namespace lowdim::spectral {
namespace {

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

/// A warning if the map of data of this estimated `dimension` is a spike or a line; else nothing.
std::string collapse_warning(const Matrix& places, double dimension, const Context& context) {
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

}  // namespace

std::vector<std::string> doubts(const std::vector<Chart>& charts, const Request& request,
                                const Context& context) {
  std::vector<std::string> warnings;
  if (charts.size() > 1) {
    warnings.push_back(message(
        "The neighbour graph is split into ", charts.size(), " components that are not connected. ",
        "Each is embedded by itself and they are laid apart, so distances between them mean ",
        "nothing; see the component labels, or raise n_neighbors to join them."));
  }
  const Chart& largest = charts[0];
  if (2 * largest.spanning.unresolved > largest.anchors.size()) {
    warnings.push_back(message("The neighbours of most rows are collinear, or span fewer than ",
                               "n_components=", request.n_components,
                               " dimensions; lower n_components."));
  }
  if (!largest.plan.is_judged) return warnings;
  std::string collapse =
      collapse_warning(largest.layout.places, largest.geometry.dimension, context);
  if (!collapse.empty()) {
    warnings.push_back(std::move(collapse));
  } else if (largest.layout.is_folded) {
    warnings.emplace_back(
        "The map folds over itself, so distant rows overlap: the sheet may be closed, or too "
        "sparsely sampled. Raise n_components, change n_neighbors, or try whiten=False.");
  }
  return warnings;
}

}  // namespace lowdim::spectral
