#include "lowdim/spectral.hpp"

#include "bindings.hpp"

namespace lowdim::bindings {
namespace {

using WhiteningArrays = std::pair<RowVector, Matrix>;

/// Choices arrive as their positions in the enumeration.
template <class Value>
void read_option(const py::dict& given, const char* name, Value& value) {
  if (!given.contains(name)) return;
  if constexpr (std::is_enum_v<Value>) {
    value = static_cast<Value>(given[name].cast<int>());
  } else {
    value = given[name].cast<Value>();
  }
}

void read_eigen_options(const py::dict& given, EigenOptions& options) {
  read_option(given, "eigen_solver", options.eigen_solver);
  read_option(given, "tol", options.tol);
  read_option(given, "max_iter", options.max_iter);
}

Neighbors read_neighbors(const py::dict& given) {
  Neighbors neighbors;
  read_option(given, "neighbor_distances", neighbors.distances);
  read_option(given, "neighbor_indices", neighbors.indices);
  return neighbors;
}

py::array_t<RowId> id_array(const RowIds& ids) {
  return py::array_t<RowId>(static_cast<Index>(ids.size()), ids.data());
}

py::dict embedding_dict(Embedding result) {
  py::dict out;
  out["places"] = std::move(result.places);
  out["component_labels"] = id_array(result.component_labels);
  out["intrinsic_dimension"] = result.intrinsic_dimension;
  out["whitened"] = result.whitened;
  out["eigenvalues"] = std::move(result.report.eigenvalues);
  out["residual"] = result.report.residual;
  out["converged"] = result.report.converged;
  out["n_iter"] = result.report.n_iter;
  out["bandwidth"] = result.report.bandwidth;
  out["n_landmarks"] = result.report.n_landmarks;
  out["warnings"] = result.warnings;
  out["anchors"] = id_array(result.parts.anchors);
  out["centroids"] = std::move(result.centroids);
  AtlasParts& parts = result.parts;
  out["anchor_places"] = std::move(parts.places);
  out["chart_sizes"] = parts.chart_sizes;
  std::vector<WhiteningArrays> whitenings{{parts.routing.centre, parts.routing.axes}};
  for (const Whitening& own : parts.whitenings) whitenings.emplace_back(own.centre, own.axes);
  out["whitenings"] = std::move(whitenings);
  out["n_neighbors"] = parts.n_neighbors;
  out["dimension"] = parts.dimension;
  out["reach"] = parts.reach;
  out["reg"] = parts.reg;
  return out;
}

template <class Options>
py::dict run_method(Embedding (*method)(const Rows&, const Options&, const Context&),
                    const Rows& rows, Options options, const py::dict& given,
                    const Context& context) {
  read_option(given, "n_components", options.n_components);
  read_option(given, "n_neighbors", options.n_neighbors);
  read_option(given, "whiten", options.whiten);
  read_option(given, "seed", options.seed);
  const Neighbors neighbors = read_neighbors(given);
  if (neighbors.indices.size() > 0) options.neighbors = &neighbors;
  return embedding_dict([&] {
    const py::gil_scoped_release released;
    return method(rows, options, context);
  }());
}

py::dict fit_lle(const Rows& rows, const py::dict& given, const Context& context) {
  LleOptions options;
  read_eigen_options(given, options);
  read_option(given, "method", options.method);
  read_option(given, "n_landmarks", options.n_landmarks);
  read_option(given, "is_sample", options.is_sample);
  read_option(given, "reg", options.reg);
  read_option(given, "classical", options.classical);
  return run_method(affine_lle, rows, options, given, context);
}

Matrix weights_of_lle(const Rows& rows, const py::dict& given, const Context& context) {
  LleOptions options;
  read_option(given, "n_components", options.n_components);
  read_option(given, "method", options.method);
  read_option(given, "reg", options.reg);
  const Neighbors neighbors = read_neighbors(given);
  const py::gil_scoped_release released;
  return lle_weights(rows, neighbors, options, context);
}

py::dict fit_isomap(const Rows& rows, const py::dict& given, const Context& context) {
  IsomapOptions options;
  read_option(given, "n_landmarks", options.n_landmarks);
  return run_method(isomap, rows, options, given, context);
}

py::dict fit_diffusion(const Rows& rows, const py::dict& given, const Context& context) {
  DiffusionOptions options;
  read_eigen_options(given, options);
  read_option(given, "bandwidth", options.bandwidth);
  read_option(given, "alpha", options.alpha);
  read_option(given, "diffusion_time", options.diffusion_time);
  return run_method(diffusion_map, rows, options, given, context);
}

/// The first of the `whitenings` is the routing.
Atlas make_atlas(const Rows& points, const Eigen::VectorXi& anchors, Matrix places,
                 std::vector<Index> chart_sizes, const std::vector<WhiteningArrays>& whitenings,
                 Index n_neighbors, Index dimension, Index reach, double reg) {
  AtlasParts parts{RowIds(anchors.begin(), anchors.end()),
                   std::move(places),
                   std::move(chart_sizes),
                   {},
                   {},
                   n_neighbors,
                   dimension,
                   reach,
                   reg};
  parts.routing = {whitenings.at(0).first, whitenings.at(0).second};
  for (std::size_t at = 1; at < whitenings.size(); ++at) {
    parts.whitenings.push_back({whitenings[at].first, whitenings[at].second});
  }
  return {points, std::move(parts)};
}

}  // namespace

void bind_spectral(py::module_& module) {
  module.def("fit_lle", &fit_lle);
  module.def("lle_weights", &weights_of_lle);
  module.def("fit_isomap", &fit_isomap);
  module.def("fit_diffusion", &fit_diffusion);
  py::class_<Atlas>(module, "Atlas")
      .def(py::init(&make_atlas), py::keep_alive<1, 2>())
      .def(
          "transform",
          [](const Atlas& atlas, const Rows& rows, const Context& context) {
            return atlas.transform(rows, context);
          },
          WithoutGil())
      .def("inverse_transform", &Atlas::inverse_transform, WithoutGil())
      .def("novelty", &Atlas::novelty, WithoutGil());
}

}  // namespace lowdim::bindings
