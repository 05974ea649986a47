#include "lowdim/spectral.hpp"

#include "lowdim/projection.hpp"
#include "options.hpp"

namespace lowdim::bindings {
namespace {

using WhiteningArrays = std::pair<RowVector, Matrix>;

const Names<Whiten> kWhitenings{
    {"auto", Whiten::automatic}, {"always", Whiten::always}, {"never", Whiten::never}};
const Names<EigenSolver> kEigenSolvers{{"auto", EigenSolver::automatic},
                                       {"direct", EigenSolver::direct},
                                       {"iterative", EigenSolver::iterative}};
const Names<LleMethod> kLleMethods{
    {"affine", LleMethod::affine},     {"standard", LleMethod::standard},
    {"modified", LleMethod::modified}, {"hessian", LleMethod::hessian},
    {"ltsa", LleMethod::ltsa},         {"paper", LleMethod::paper}};

/// A number, or a word for `kAutomatic` or `kEveryRow`.
void read_count(OptionReader& given, const char* name, Index& count) {
  if (py::isinstance<py::str>(given.take(name))) {
    given.read(name, count, {{"auto", kAutomatic}, {"mle", kAutomatic}, {"none", kEveryRow}});
  } else {
    given.read(name, count);
  }
}

void read_eigen_options(OptionReader& given, EigenOptions& options) {
  given.read("eigen_solver", options.eigen_solver, kEigenSolvers);
  given.read("tol", options.tol);
  given.read("max_iter", options.max_iter);
}

py::array_t<RowId> id_array(const RowIds& ids) {
  return py::array_t<RowId>(static_cast<Index>(ids.size()), ids.data());
}

py::dict result_dict(Projection result) {
  py::dict out;
  out["plan"] = plan_dict(result.plan);
  out["places"] = std::move(result.places);
  out["centre"] = std::move(result.map.centre);
  out["axes"] = std::move(result.map.axes);
  out["eigenvalues"] = std::move(result.eigenvalues);
  out["bandwidth"] = result.bandwidth;
  out["n_neighbors"] = result.n_neighbors;
  out["neighbor_recall"] = result.neighbor_recall;
  out["warnings"] = result.warnings;
  return out;
}

py::dict result_dict(Embedding result) {
  py::dict out;
  out["plan"] = plan_dict(result.plan);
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
  out["neighbor_recall"] = result.neighbor_recall;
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
  out["metric"] = parts.metric.name();
  out["spacings"] = std::move(parts.spacings);
  return out;
}

template <class Result, class Options>
py::dict run_method(Result (*method)(const Rows&, const Options&, const Context&), const Rows& rows,
                    Options options, OptionReader& given, const Context& context) {
  read_count(given, "n_components", options.n_components);
  read_count(given, "n_neighbors", options.n_neighbors);
  given.read("whiten", options.whiten, kWhitenings);
  given.read("seed", options.seed);
  given.read("metric", options.metric);
  given.read("neighbors", options.neighbors);
  given.finish();
  return result_dict([&] {
    const py::gil_scoped_release released;
    return method(rows, options, context);
  }());
}

py::dict fit_lle(const Rows& rows, const py::dict& chosen, const Context& context) {
  OptionReader given(chosen);
  LleOptions options;
  read_eigen_options(given, options);
  read_count(given, "n_landmarks", options.n_landmarks);
  given.read("method", options.method, kLleMethods);
  given.read("is_sample", options.is_sample);
  given.read("reg", options.reg);
  given.read("classical", options.classical);
  given.read("scale", options.scale,
             {{"variance", AxisScale::variance}, {"length", AxisScale::length}});
  given.read(
      "restore_lengths", options.restore_lengths,
      {{"auto", Restore::automatic}, {"always", Restore::always}, {"never", Restore::never}});
  given.read("homogenize", options.homogenize);
  given.read("label_weight", options.label_weight);
  Eigen::VectorXi codes;
  given.read("labels", codes);
  const RowIds labels(codes.begin(), codes.end());
  options.labels = &labels;
  return run_method(affine_lle, rows, options, given, context);
}

Matrix weights_of_lle(const Rows& rows, const py::dict& chosen, const Context& context) {
  OptionReader given(chosen);
  LleOptions options;
  given.read("n_components", options.n_components);
  given.read("method", options.method, kLleMethods);
  given.read("reg", options.reg);
  std::pair<Matrix, RowMajor<RowId>> lists;
  given.read("neighbors", lists);
  given.finish();
  const py::gil_scoped_release released;
  return lle_weights(rows, {lists.first, lists.second}, options, context);
}

py::dict fit_isomap(const Rows& rows, const py::dict& chosen, const Context& context) {
  OptionReader given(chosen);
  IsomapOptions options;
  read_count(given, "n_landmarks", options.n_landmarks);
  return run_method(isomap, rows, options, given, context);
}

py::dict fit_diffusion(const Rows& rows, const py::dict& chosen, const Context& context) {
  OptionReader given(chosen);
  DiffusionOptions options;
  read_eigen_options(given, options);
  given.read("bandwidth", options.bandwidth);
  given.read("alpha", options.alpha);
  given.read("diffusion_time", options.diffusion_time);
  given.read("eigenvalues_of", options.eigenvalues_of,
             {{"laplacian", WalkMatrix::laplacian}, {"transition", WalkMatrix::transition}});
  given.read("skip_harmonics", options.skip_harmonics);
  return run_method(diffusion_map, rows, options, given, context);
}

py::dict fit_projection(const Rows& rows, const py::dict& chosen, const Context& context) {
  OptionReader given(chosen);
  ProjectionOptions options;
  given.read("bandwidth", options.bandwidth);
  given.read("max_features", options.max_features);
  return run_method(locality_preserving_projection, rows, options, given, context);
}

Matrix project(const Rows& rows, RowVector centre, Matrix axes, const Context& context) {
  return LinearMap{std::move(centre), std::move(axes)}.transform(rows, context);
}

/// The first of the `whitenings` is the routing.
Atlas make_atlas(const Rows& points, const Eigen::VectorXi& anchors, Matrix places,
                 std::vector<Index> chart_sizes, const std::vector<WhiteningArrays>& whitenings,
                 Index n_neighbors, Index dimension, Index reach, double reg,
                 const std::string& metric, Vector spacings) {
  AtlasParts parts{RowIds(anchors.begin(), anchors.end()),
                   std::move(places),
                   std::move(chart_sizes),
                   {},
                   {},
                   n_neighbors,
                   dimension,
                   reach,
                   reg,
                   Metric(metric),
                   std::move(spacings)};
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
  module.def("fit_projection", &fit_projection);
  module.def("project", &project, WithoutGil());
  module.def("is_thin_sheet", &is_thin_sheet, WithoutGil());
  py::class_<Atlas>(module, "Atlas")
      .def(py::init(&make_atlas), py::keep_alive<1, 2>())
      .def(
          "transform",
          [](const Atlas& atlas, const Rows& rows, const Context& context) {
            return atlas.transform(rows, context);
          },
          WithoutGil())
      .def("inverse_transform", &Atlas::inverse_transform, WithoutGil())
      .def("score", &Atlas::score, WithoutGil())
      .def("novelty", &Atlas::novelty, WithoutGil());
}

}  // namespace lowdim::bindings
